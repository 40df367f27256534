"""What every request passes through before it reaches a route, and after."""

import re
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address

import structlog
from opentelemetry.trace import Span, SpanKind, StatusCode
from prometheus_client import Histogram
from starlette.requests import ClientDisconnect, cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.admission import PROBE_PATHS, Budgets, Turns, carries_password
from api.bodies import FILES_PREFIX, Body, check_json, replaying, require_fit
from api.console import cookies
from api.console.rendering import outage_page
from api.errors import error_response
from api.signing import check_signature
from lumbung.core import tracing
from lumbung.core.errors import CountryBlocked, Unauthenticated
from lumbung.core.runtime import Runtime
from lumbung.core.throttle import client_of
from lumbung.core.tokens import ADMIN_TOKENS, USER_TOKENS, SignIn

_BUSINESS_PREFIX = "/v1/"
_PARTNER_PREFIX = "/v1/partner/"
_USABLE_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_REQUEST_SECONDS = Histogram("lumbung_request_seconds", "Time to answer a request.", ["route", "status"])

log = structlog.get_logger()


class RequestMiddleware:
    """Plain ASGI, since Starlette's request-and-response middleware costs a task and a stream per request."""

    def __init__(self, app: ASGIApp, runtime: Runtime, budgets: Budgets, *, for_mobile_app: bool) -> None:
        self._app = app
        self._runtime = runtime
        self._budgets = budgets
        self._for_mobile_app = for_mobile_app
        self._is_proxy = lru_cache(maxsize=4096)(self._is_in_trusted_network)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started_at = time.perf_counter()
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        offered_id = headers.get("x-request-id", "")
        request_id = offered_id if _USABLE_REQUEST_ID.fullmatch(offered_id) else secrets.token_hex(8)
        status, turns, incoming, is_refused_early = 0, Turns(), Body(receive), False

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
                if is_refused_early:
                    message["headers"].append((b"connection", b"close"))
            elif is_refused_early:
                message["more_body"] = True  # or the server would take in the rest as fast as it comes, for ever
            await send(message)

        with (
            structlog.contextvars.bound_contextvars(request_id=request_id),
            tracing.span("request", SpanKind.SERVER, headers.get(tracing.TRACEPARENT), request_id=request_id) as span,
        ):
            try:
                body = b"" if scope["path"] in PROBE_PATHS else await self._admit(scope, headers, incoming, turns)
                await self._app(scope, replaying(body, receive), send_with_id)
            except ClientDisconnect:
                return
            except Exception as error:
                if status:
                    raise
                is_console = scope["path"].startswith(cookies.ROOT) and not self._for_mobile_app
                is_refused_early = not incoming.has_ended and scope["method"] == "POST"
                reply = outage_page if "text/html" in headers.get("accept", "") and is_console else error_response
                await reply(error)(scope, receive, send_with_id)
            finally:
                turns.close()
            # The route's pattern, not the path: a path may hold an id or a signed link.
            route = getattr(scope.get("route"), "path", "unmatched")
            seconds = time.perf_counter() - started_at
            _REQUEST_SECONDS.labels(route, status).observe(seconds)
            log.info("request", route=route, status=status, ms=round(seconds * 1000, 1))
            if span:
                _describe(span, scope["method"], route, status)
        if is_refused_early:
            await incoming.discard()
            await send({"type": "http.response.body"})

    async def _admit(self, scope: Scope, headers: dict[str, str], incoming: Body, turns: Turns) -> bytes:
        """Returns the body, once the request has a turn in every budget that it needs."""
        budgets, path = self._budgets, scope["path"]
        countries = self._believe_proxy(scope, headers)
        await turns.arrive(budgets, path, _client(scope))
        # In the console an empty value says something: it clears a filter that the page starts with.
        if scope["query_string"] and not path.startswith(cookies.ROOT):
            scope["query_string"] = _without_empty_values(scope["query_string"])
        if await self._admit_upload(scope, headers, turns):
            body = await incoming.read_upload(lambda: turns.take(budgets.upload_work))
        else:
            body = await incoming.read(lambda: turns.take(budgets.large_bodies, _client(scope)))
        fields = None
        if path.startswith(_BUSINESS_PREFIX) and scope["method"] == "POST":
            self._check_business_request(scope, headers, countries, body)
            body = body or b"{}"
            fields = check_json(body)
            if path in budgets.export_paths:
                await turns.take(budgets.exports, await self._signed_in(scope, _bearer(headers)))
                fields = None  # a turn for its password would be held for the whole export
        elif body and "json" in headers.get("content-type", "").lower():
            check_json(body)
        if scope["method"] != "POST" and path.startswith(FILES_PREFIX):
            await turns.take(budgets.downloads)
        elif carries_password(fields):
            await turns.take(budgets.passwords, _client(scope))
        await turns.take(budgets.requests)
        return body

    async def _admit_upload(self, scope: Scope, headers: dict[str, str], turns: Turns) -> bool:
        """Whether the body is an upload, which only someone who is signed in may send."""
        path, size, sender = scope["path"], int(headers.get("content-length") or 0), None
        if scope["method"] == "POST" and path.startswith(FILES_PREFIX):
            require_fit(size, is_upload=True)
            sender = await self._signed_in(scope, _bearer(headers))
        elif scope["method"] == "POST" and path.startswith(cookies.ROOT + FILES_PREFIX):
            with suppress(Unauthenticated):  # the console answers that with its sign-in page
                token = cookie_parser(headers.get("cookie", "")).get(cookies.SIGNED_IN, "")
                sender = await self._signed_in(scope, token)
        require_fit(size, is_upload=sender is not None)
        if sender is not None:
            await turns.take(self._budgets.uploads, sender)
        return sender is not None

    async def _signed_in(self, scope: Scope, token: str) -> int:
        """Whose share of a budget the request takes. The route still decides what they may do."""
        realm = USER_TOKENS if self._for_mobile_app else ADMIN_TOKENS
        await self._budgets.requests.acquire()
        try:
            sign_in: SignIn = await scope["app"].state.tokens.authenticate(realm, token)
        finally:
            self._budgets.requests.release()
        return sign_in.subject_id

    def _check_business_request(self, scope: Scope, headers: dict[str, str], countries: set[str], body: bytes) -> None:
        config, path = self._runtime.config, scope["path"]
        if self._for_mobile_app and is_signed(path):
            if not countries.isdisjoint(config.blocked_countries):
                raise CountryBlocked
            if "x-meta-sign" in headers or not (config.embedded or path in config.unsigned_paths):
                check_signature(headers, path, body, self._runtime.clock.wall())
        # Business routes take JSON and nothing else, whatever the client calls it.
        if headers.get("content-type") != "application/json":
            kept = [header for header in scope["headers"] if header[0] != b"content-type"]
            scope["headers"] = [*kept, (b"content-type", b"application/json")]

    def _believe_proxy(self, scope: Scope, headers: dict[str, str]) -> set[str]:
        """Behind a configured proxy: takes the client's address from it, and returns the countries that it names."""
        if not scope.get("client") or not self._is_proxy(scope["client"][0]):
            return set()
        forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
        # Each proxy appends its peer, so the last address that is not ours is the first that cannot be forged.
        hops = [hop.strip() for hop in forwarded.decode("latin-1").split(",") if hop.strip()]
        if client := next((hop for hop in reversed(hops) if not self._is_proxy(hop)), None):
            scope["client"] = (client, 0)
        # Each proxy sets its own header and passes the other on, so a client could hide behind the other.
        return {headers[name].upper() for name in ("cf-ipcountry", "cloudfront-viewer-country") if name in headers}

    def _is_in_trusted_network(self, address: str) -> bool:
        try:
            return any(ip_address(address) in network for network in self._runtime.config.trusted_proxies)
        except ValueError:
            return False


def is_signed(path: str) -> bool:
    """Whether a path of the app's process is one that the mobile app signs."""
    return path.startswith(_BUSINESS_PREFIX) and not path.startswith(_PARTNER_PREFIX)


def _without_empty_values(query: bytes) -> bytes:
    """`?limit=20&before_id=` is how many clients write a value that they do not have."""
    return b"&".join(pair for pair in query.split(b"&") if pair.partition(b"=")[2])


def _bearer(headers: dict[str, str]) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated
    return token.strip()


def _client(scope: Scope) -> str:
    return client_of(scope["client"][0]) if scope.get("client") else "unknown"


def _describe(span: Span, method: str, route: str, status: int) -> None:
    span.update_name(f"{method} {route}")
    span.set_attributes({"http.request.method": method, "http.route": route, "http.response.status_code": status})
    if status >= 500:
        span.set_status(StatusCode.ERROR)
