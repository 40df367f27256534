"""The admin API's routes, called in this process. Permissions, scope, approvals, receipts and audit are theirs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from inspect import getdoc
from typing import Any, get_args, get_type_hints

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, create_model
from pydantic_core import to_json

from api.bodies import check_json
from api.calls import AdminWith
from api.screens.fields import Field, fields_of
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission


@dataclass(frozen=True)
class Operation:
    path: str
    endpoint: Callable[..., Any]

    @property
    def description(self) -> str:
        return getdoc(self.endpoint) or ""

    @property
    def takes_file(self) -> bool:
        return "content" in self._hints

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return fields_of(self._input_type)

    @property
    def reply_type(self) -> Any:
        return self._hints["return"]

    @property
    def permission(self) -> Permission | None:
        return self._gate.permission

    def allows(self, admin: Admin) -> bool:
        return self.permission is None or self.permission in admin.permissions

    def require(self, admin: Admin) -> None:
        if self.permission:
            admin.require(self.permission)

    def run(self, request: Request, token: str, values: Mapping[str, object], content: bytes = b"") -> Any:
        """`values` is what the JSON body would hold, and `content` the uploaded file."""
        # Under the API's path, so that a request_id means the same here and there.
        call = self._gate.admit(Request({**request.scope, "path": self.path}), token)
        check_json(to_json(values))
        given = self._input_type.model_validate(values)
        arguments = {self._model_parameter: given} if self._model_parameter else dict(given)
        return self.endpoint(call=call, **arguments, **({"content": content} if self.takes_file else {}))

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.endpoint, include_extras=True)

    @cached_property
    def _gate(self) -> AdminWith:
        gate: AdminWith = get_args(self._hints["call"])[1].dependency
        return gate

    @cached_property
    def _model_parameter(self) -> str | None:
        return next((name for name in ("body", "options") if name in self._hints), None)

    @cached_property
    def _input_type(self) -> type[BaseModel]:
        if self._model_parameter:
            model: type[BaseModel] = get_type_hints(self.endpoint)[self._model_parameter]
            return model
        parameters = {name: hint for name, hint in self._hints.items() if name not in ("call", "content", "return")}
        return create_model("Parameters", **parameters)


_operation = cache(Operation)


def operations_of(routers: Iterable[APIRouter]) -> dict[str, Operation]:
    """By name: `/v1/admin/user/list` is `user/list`, and `/files/statement` is `files/statement`."""
    return {
        route.path.removeprefix("/v1/admin").removeprefix("/"): _operation(route.path, route.endpoint)
        for router in routers
        for route in router.routes
        if isinstance(route, APIRoute) and "POST" in (route.methods or ())
    }
