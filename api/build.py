from collections.abc import Sequence
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.exceptions import RequestValidationError
from redis.asyncio import Redis
from starlette.exceptions import HTTPException

from api import health
from api.admission import REQUESTS_AT_ONCE, Budgets
from api.errors import ErrorReply, handle_error
from api.middleware import RequestMiddleware
from api.openapi.document import DocumentedApi
from api.shortcuts import Shortcuts
from lumbung.core.rate_limit import RateLimit
from lumbung.core.runtime import REDIS_OPTIONS, Runtime
from lumbung.core.tokens import TokenReader


def build_api(runtime: Runtime, title: str, routers: Sequence[APIRouter], *, for_mobile_app: bool) -> FastAPI:
    api = DocumentedApi(
        title=title,
        version=version("lumbung"),
        redoc_url=None,
        redirect_slashes=False,
        # The middleware traces requests. FastAPI's own records would quote paths and exceptions, which hold secrets.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        responses={
            "4XX": {"model": ErrorReply, "description": "Refused. Nothing changed."},
            "5XX": {"model": ErrorReply, "description": "The outcome is unknown. Repeat the same request."},
        },
        # The middleware turns every other exception into the same shape.
        exception_handlers={RequestValidationError: handle_error, HTTPException: handle_error},
    )
    api.for_mobile_app = for_mobile_app
    api.state.runtime = runtime
    # A request uses one connection at a time, and only with a turn in the budget of requests.
    token_redis_url = runtime.config.token_redis_url.get_secret_value()
    api.state.token_redis = Redis.from_url(token_redis_url, max_connections=REQUESTS_AT_ONCE, **REDIS_OPTIONS)
    api.state.tokens = TokenReader(api.state.token_redis, runtime.clock)
    api.state.rate_limit = RateLimit(api.state.token_redis, runtime.clock, runtime.config.user_requests_per_minute)
    api.state.check_servers = health.server_check(runtime)
    api.state.budgets = Budgets(routers)
    api.state.is_ready = lambda: True  # whoever runs the process may know better
    api.state.private_gauges = None
    api.add_middleware(Shortcuts, routers=routers)
    api.add_middleware(RequestMiddleware, runtime=runtime, budgets=api.state.budgets, for_mobile_app=for_mobile_app)
    for router in (*routers, health.router):
        api.include_router(router)
    return api
