"""Which budgets a request needs. It waits for them on the event loop, before it has a thread or a connection."""

from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from inspect import iscoroutinefunction

from fastapi import APIRouter
from fastapi.routing import APIRoute

from api.turnstile import Turnstile
from lumbung.core.budgets import AsyncBudget

REQUESTS_AT_ONCE = 128
TURN_SECONDS = 0.02  # a route on a thread that takes longer is waiting for something, and no longer at work
PROBE_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})


class Budgets:
    """Those of one application."""

    def __init__(self, routers: Iterable[APIRouter]) -> None:
        self.arrivals = Turnstile(at_once=6, waiting=4096)
        self.requests = AsyncBudget("requests", at_once=REQUESTS_AT_ONCE, waiting=4096, wait_seconds=10)
        self.passwords = AsyncBudget("passwords", at_once=4, waiting=60, wait_seconds=10, per_caller=32)
        self.exports = AsyncBudget("exports", at_once=2, waiting=8, wait_seconds=10, per_caller=2)
        self.downloads = AsyncBudget("downloads", at_once=6, waiting=512, wait_seconds=10)
        self.uploads = AsyncBudget("uploads", at_once=64, waiting=0, wait_seconds=0, per_caller=4)
        self.upload_work = AsyncBudget("upload_work", at_once=3, waiting=12, wait_seconds=30)
        self.large_bodies = AsyncBudget("large_bodies", at_once=32, waiting=32, wait_seconds=10, per_caller=16)
        routes = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
        # A route states its reply's media type only when that is a file.
        self.export_paths = {route.path for route in routes if "content" in route.responses.get(200, {})}
        self.threadless_paths = {route.path for route in routes if iscoroutinefunction(route.endpoint)}


class Turns(ExitStack):
    """What one request holds, until its reply has been sent."""

    async def arrive(self, budgets: Budgets, path: str, client: str) -> None:
        # Without a thread, a request does its work in this pass of the loop. Transfers then wait to commit together.
        seconds = 0 if path in budgets.threadless_paths else TURN_SECONDS
        self.callback(await budgets.arrivals.enter(path, client, seconds))

    async def take(self, budget: AsyncBudget, caller: Hashable = None) -> None:
        await budget.acquire(caller)
        self.callback(budget.release, caller)


def carries_password(fields: object) -> bool:
    return isinstance(fields, dict) and any(name.endswith("password") and value for name, value in fields.items())
