"""Downloads in the console: a list's link to its export, and the budget that every download takes."""

from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from api.admission import Budgets, Turns
from api.console import cookies, links
from api.console.panels import Panel
from api.console.visits import Visit
from lumbung.core.errors import Unauthenticated
from lumbung.core.tokens import ADMIN_TOKENS, TokenReader


def name_of(visit: Visit, screen: str) -> str | None:
    """The operation that exports a screen's list, if it has one."""
    name = visit.operation(screen).path.removeprefix("/v1/admin/") + "/export"
    return name if name in visit.call.request.app.state.operations else None


def url_of(visit: Visit, panel: Panel) -> str | None:
    """With the filters that the panel shows."""
    name = panel.rows and name_of(visit, panel.page.name)
    if not name:
        return None
    filters = {field.name for field in visit.operation(name).fields}
    return links.url(name, {key: texts for key, texts in panel.entered.items() if key in filters})


class ExportTurns:
    """The API's budget, taken inside the console so that one who is refused or signed out gets a page."""

    def __init__(self, app: ASGIApp, budgets: Budgets, tokens: TokenReader) -> None:
        self._app, self._budget, self._tokens = app, budgets.exports, tokens
        self._paths = {cookies.ROOT + path.removeprefix("/v1/admin") for path in budgets.export_paths}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with Turns() as turns:
            if scope["path"] in self._paths:
                with suppress(Unauthenticated):  # the route answers that with the sign-in page
                    token = Request(scope).cookies.get(cookies.SIGNED_IN, "")
                    await turns.take(self._budget, (await self._tokens.authenticate(ADMIN_TOKENS, token)).subject_id)
            await self._app(scope, receive, send)
