"""The long-running processes."""

import asyncio
import gc
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from starlette.types import ASGIApp

from cli.context import DataDir, deployment_runtime
from lumbung.errors import Fault
from lumbung.runtime import Runtime

app = typer.Typer()
serve = typer.Typer(help="Run one of the HTTP processes.", no_args_is_help=True)
app.add_typer(serve, name="serve")

Host = Annotated[str, typer.Option(envvar="LUMBUNG_HOST", help="The address to listen on.")]
Port = Annotated[int, typer.Option(envvar="LUMBUNG_PORT", min=1, max=65535)]


@serve.command("app")
def serve_app(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """The API for the mobile app, partners and providers."""
    from api.app import create_app

    _serve(create_app, host, port, data_dir)


@serve.command("admin")
def serve_admin(host: Host = "127.0.0.1", port: Port = 8001, data_dir: DataDir = None) -> None:
    """The API for staff."""
    from api.admin import create_admin

    _serve(create_admin, host, port, data_dir)


@serve.command("sandbox", hidden=True)
def serve_sandbox(port: Port = 8002, data_dir: DataDir = None) -> None:
    from devstack.ports import LOOPBACK
    from devstack.sandbox.app import create_sandbox

    def create(runtime: Runtime) -> ASGIApp:
        if not runtime.config.embedded:
            raise Fault("The sandbox runs only in the embedded stack.")
        return create_sandbox(runtime)

    _serve(create, LOOPBACK, port, data_dir)


@app.command()
def worker(data_dir: DataDir = None) -> None:
    """Run the workflows, their activities and the outbox relay."""
    from worker.run import run_worker

    async def run_until_signalled(runtime: Runtime) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await run_worker(runtime, stop)

    with deployment_runtime(data_dir) as runtime:
        _get_ready(runtime)
        asyncio.run(run_until_signalled(runtime))


def _serve(create: Callable[[Runtime], ASGIApp], host: str, port: int, data_dir: Path | None) -> None:
    from api.server import http_server

    with deployment_runtime(data_dir) as runtime:
        server = http_server(create(runtime), host, port)
        _get_ready(runtime)
        server.run()


def _get_ready(runtime: Runtime) -> None:
    runtime.config.require_real_providers()
    # What is loaded by now lives as long as the process. Scanning it again would stall every full collection.
    gc.freeze()
