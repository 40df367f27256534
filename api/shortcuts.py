"""A short way to holders' routes. FastAPI's routing and dependencies cost most of them more than their work does."""

import inspect
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from api.bodies import replaying
from api.calls import SignedInUser, UserCall, signed_in_user


@dataclass(frozen=True)
class _Shortcut:
    route: APIRoute
    body_type: type[BaseModel]
    reply_type: type[BaseModel]

    async def answer(self, body: BaseModel, call: UserCall) -> bytes:
        endpoint = partial(self.route.endpoint, body=body, call=call)
        reply = await (endpoint() if inspect.iscoroutinefunction(endpoint) else run_in_threadpool(endpoint))
        # By the declared type, as FastAPI does, so that a subclass's own fields stay out.
        declared = self.reply_type.model_validate(reply, from_attributes=True)
        return self.reply_type.__pydantic_serializer__.to_json(declared, by_alias=True)


class Shortcuts:
    """Calls each route of the form `route(body: Model, call: SignedInUser) -> Model` directly.

    It stands inside the request middleware. A body that is not valid goes the usual way, which words the refusal.
    """

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        self._shortcuts = {
            route.path: shortcut
            for router in routers
            for route in router.routes
            if isinstance(route, APIRoute) and (shortcut := _shortcut_to(route))
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in self._shortcuts:
            await self._app(scope, receive, send)
            return
        shortcut, text = self._shortcuts[scope["path"]], (await receive())["body"]
        try:
            body = shortcut.body_type.model_validate(json.loads(text))
        except ValidationError:
            await self._app(scope, replaying(text, receive), send)
            return
        scope["route"] = shortcut.route
        reply = await shortcut.answer(body, await signed_in_user(Request(scope)))
        await Response(reply, media_type="application/json")(scope, receive, send)


def _shortcut_to(route: APIRoute) -> _Shortcut | None:
    if route.methods != {"POST"} or route.dependencies:
        return None
    match get_type_hints(route.endpoint, include_extras=True):
        case {"body": type() as body, "call": call, "return": type() as reply, **others} if not others:
            if call == SignedInUser and issubclass(body, BaseModel) and issubclass(reply, BaseModel):
                return _Shortcut(route, body, reply)
    return None
