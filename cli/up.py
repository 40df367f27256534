import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DATA_DIR = Path(".lumbung")

app = typer.Typer()


@app.command()
def up(
    data_dir: Annotated[
        Path, typer.Option(help="Where the stack keeps its data, secrets and logs.")
    ] = DEFAULT_DATA_DIR,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The app's port.", show_default="as last time, or 8000")
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Import a small generated 1.0 database on the first start.")
    ] = False,
) -> None:
    """Run the whole product on this machine, with its own PostgreSQL, Redis and Temporal."""
    from devstack.folder import DataFolder
    from devstack.stack import run_stack

    # Until the supervisor takes over, so that an installation in progress ends too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run_stack(DataFolder(data_dir), port, sample, _say)


def _say(message: str) -> None:
    with suppress(OSError):  # a closed terminal or pipe must not keep the stack from stopping in order
        typer.echo(message)
