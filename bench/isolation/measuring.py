import asyncio
import multiprocessing
import resource
import statistics
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import cycle
from multiprocessing.connection import Connection
from typing import Any

import psutil
import uvloop

from bench.harness import Size, percentile, say
from bench.http_load import signed_request
from bench.isolation.client import Client, Reply, during, from_own_address, paced, plain_request
from bench.isolation.loads import BALANCES, LOADS
from bench.isolation.scene import BYSTANDERS, Scene, open_scene

READS_PER_SECOND = 50
IDLE_SECONDS = 10
QUICK_SECONDS = 2
MEMORY_SAMPLE_SECONDS = 0.1


def _watch(pipe: Connection, port: int, tokens: dict[int, str]) -> None:
    """In a process of its own, which making the load cannot delay. One message starts a watch, and the next ends it."""
    readers = cycle(tokens.items())

    async def watch() -> list[Reply]:
        with closing(Client(port)) as client:

            def read() -> Awaitable[Reply]:
                user_id, token = next(readers)
                return client.send(from_own_address(user_id, signed_request(BALANCES, token)))

            await read()
            pipe.send("watching")
            return await paced(read, READS_PER_SECOND, lambda: not pipe.poll())

    while pipe.recv():
        reads = uvloop.run(watch())
        pipe.recv()
        pipe.send(reads)


def _peak_bytes(app: psutil.Process, ended: threading.Event) -> int:
    """With the app's children, which decode its pictures."""
    peak = app.memory_info().rss
    while not ended.wait(MEMORY_SAMPLE_SECONDS):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (app, *app.children())))
    return int(peak)


def _under(scene: Scene, pipe: Connection, load: Callable[[Client], Awaitable[list[Reply]]]) -> dict[str, Any]:
    async def loaded() -> list[Reply]:
        with closing(Client(scene.port)) as client:
            return await load(client)

    pipe.send("start")
    pipe.recv()
    with ThreadPoolExecutor(1) as sampler:
        peak = sampler.submit(_peak_bytes, psutil.Process(scene.app_pid), ended := threading.Event())
        try:
            replies = uvloop.run(loaded())
        finally:
            ended.set()
    pipe.send("stop")
    return {"read": _summary(pipe.recv()), "load": _summary(replies), "peak_mb": round(peak.result() / 1e6)}


def _summary(replies: list[Reply]) -> dict[str, Any]:
    milliseconds = [reply.milliseconds for reply in replies]
    if len(milliseconds) < 2:
        return {}
    return {
        "statuses": dict(Counter(reply.status for reply in replies)),
        "p50_ms": round(statistics.median(milliseconds), 1),
        "p99_ms": round(percentile(milliseconds, 99), 1),
    }


def run(size: Size) -> dict[str, object]:
    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(files_max, 8192), files_max))
    quick, context = size is Size.QUICK, multiprocessing.get_context("spawn")
    pipe, their_end = context.Pipe()
    with open_scene() as scene:
        tokens = {user_id: scene.tokens[user_id] for user_id in BYSTANDERS}
        watcher = context.Process(target=_watch, args=(their_end, scene.port, tokens), daemon=True)
        watcher.start()
        their_end.close()

        def rest(seconds: float) -> dict[str, Any]:
            return _under(scene, pipe, lambda _: asyncio.sleep(seconds, []))

        # As a load balancer would. The first request to pass a router makes FastAPI analyse its routes.
        _under(scene, pipe, lambda client: paced(partial(client.send, plain_request("GET", "/readyz")), 2, during(2)))
        idle, rows = rest(QUICK_SECONDS if quick else IDLE_SECONDS), {}
        say(f"idle: {idle}")
        for name, load in LOADS.items():
            row = rows[name] = _under(
                scene, pipe, partial(load.run, scene, seconds=QUICK_SECONDS if quick else load.seconds)
            )
            say(f"{name}: {row}")
        recovered = rest(QUICK_SECONDS)
        pipe.send(None)
        watcher.join()

    for name, row in rows.items():
        if unexpected := row["load"]["statuses"].keys() - LOADS[name].statuses:
            raise SystemExit(f"{name} was answered with {unexpected}.")
    # With Postgres stalled no read can succeed, so that row has no ratio.
    served = {name: row["read"] for name, row in rows.items() if name != "stalled_postgres"}
    return {
        "idle": idle,
        "loads": rows,
        "recovered": recovered,
        "reads_refused": sum(
            n
            for read in (*served.values(), rows["reads"]["load"], rows["reads_from_many"]["load"])
            for status, n in read["statuses"].items()
            if status != 200
        ),
        "peak_mb": max(row["peak_mb"] for row in rows.values()),
        "ratios": {f"{name}_p99": round(read["p99_ms"] / idle["read"]["p99_ms"], 1) for name, read in served.items()},
    }
