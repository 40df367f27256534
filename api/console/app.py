"""The console as an application of its own, mounted in the admin process."""

from collections.abc import Sequence
from contextlib import suppress

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.console import links
from api.console.cookies import ROOT
from api.console.exports import ExportTurns
from api.console.operations import operations_of
from api.console.rendering import outage_page, render_page
from api.console.routes import clock, exports, home, pick, product, publishing, screens, sign_in, statement, user
from api.console.visits import begin_visit, photo_origin
from api.errors import as_refusal
from lumbung.core.errors import NotFound, Refusal, Unauthenticated
from lumbung.core.runtime import Runtime
from lumbung.providers.vod import upload_origin


def mount_console(admin: FastAPI, runtime: Runtime, admin_routers: Sequence[APIRouter]) -> None:
    console = FastAPI(openapi_url=None)
    for kind in (Refusal, HTTPException, RequestValidationError, ValidationError):
        console.add_exception_handler(kind, _error_page)
    console.state.runtime = runtime
    console.state.operations = operations_of(admin_routers)
    console.mount("/static", StaticFiles(packages=[("api.console", "static")]))
    embedded_only = [clock.router] if runtime.config.embedded and runtime.config.sandbox_url else []
    for router in (
        sign_in.router,
        home.router,
        user.router,
        product.router,
        pick.router,
        statement.router,
        publishing.router,
        exports.router,
        *embedded_only,
        screens.router,
    ):
        console.include_router(router)
    console.add_middleware(ExportTurns, budgets=admin.state.budgets, tokens=admin.state.tokens)
    console.add_middleware(_Guard, runtime=runtime)
    admin.mount(ROOT, console)
    for path in ("/", ROOT):
        admin.add_route(path, lambda request: RedirectResponse(links.url()), include_in_schema=False)


class _Guard:
    """Gives every reply its security headers, and every fault a page."""

    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        pictures = f"{photo_origin(runtime)} {runtime.config.public_url}/files/"
        self._policy = (
            "default-src 'none'; script-src 'self'; style-src 'self'; form-action 'self'; base-uri 'none'; "
            f"frame-ancestors 'none'; img-src 'self' {pictures}; connect-src 'self'"
        )
        vod = runtime.config.vod
        self._policies = dict.fromkeys(publishing.PAGES, f"{self._policy} {upload_origin(vod)}") if vod else {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = self._policies.get(scope["path"], self._policy)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                headers["Cache-Control"] = "max-age=60" if "etag" in headers else "no-store"
            await send(message)

        try:
            await self._app(scope, receive, send_guarded)
        except Exception as error:
            await outage_page(error)(scope, receive, send_guarded)


def _error_page(request: Request, error: Exception) -> Response:
    refusal = NotFound("This address names nothing.") if isinstance(error, ValidationError) else as_refusal(error)
    if isinstance(refusal, Unauthenticated):
        return _to_sign_in(request)
    with suppress(Unauthenticated):
        return render_page(begin_visit(request), "refused.html", "", refusal.status, refusal=refusal)
    return outage_page(refusal)


def _to_sign_in(request: Request) -> Response:
    if "hx-request" in request.headers:
        return Response(status_code=401, headers={"HX-Redirect": links.url("sign-in")})
    wanted = links.url_of(request)
    back = wanted if request.method == "GET" and wanted != links.url() else None
    return RedirectResponse(links.url("sign-in", back=back), 303)
