"""One request from a signed-in admin."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from fastapi import Depends, Request

from api.calls import AdminCall, AdminWith
from api.catalog import SCREENS
from api.console import cookies, links
from api.console.entries import Entries, entries_of
from api.console.names import DIRECTORIES, KINDS, Names
from api.console.operations import Operation
from api.console.styles import Style, style_of
from api.screens import words
from api.screens.kinds import Action, Page, Screen
from lumbung.core.meanings import Format
from lumbung.core.records import Choice
from lumbung.core.runtime import Runtime

FORM_FIELDS_MAX = 10_000


class Button(NamedTuple):
    screen: Screen
    arguments: dict[str, Any]
    url: str


@dataclass(frozen=True)
class Visit:
    call: AdminCall

    @property
    def zone(self) -> ZoneInfo:
        return self.call.clock.zone

    @property
    def query(self) -> Entries:
        return entries_of(self.call.request.query_params.multi_items())

    @property
    def here(self) -> str:
        return links.url_of(self.call.request)

    @cached_property
    def form_token(self) -> str:
        return cookies.form_token(self.call.request, self.call.token)

    @cached_property
    def names(self) -> Names:
        return Names(self.call)

    @property
    def coin_idr(self) -> int:
        return self.call.runtime.config.coin_idr

    @property
    def photo_origin(self) -> str:
        return photo_origin(self.call.runtime)

    def new_request_id(self) -> str:
        return secrets.token_hex(16)

    def operation(self, name: str) -> Operation:
        """That of a screen, or one named directly."""
        operations: Mapping[str, Operation] = self.call.request.app.state.operations
        return operations[SCREENS[name].operation or name if name in SCREENS else name]

    def may(self, name: str) -> bool:
        """Only decides what to offer. The operation checks for itself."""
        return self.operation(name).allows(self.call.admin)

    def allowed(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.may(name)]

    def ask(self, name: str, values: Mapping[str, object] | None = None, content: bytes = b"") -> Any:
        return self.operation(name).run(self.call.request, self.call.token, values or {}, content)

    def ask_all(self, name: str, **values: object) -> list[Any]:
        """Every row of a list that is known to be short."""
        rows: list[Any] = []
        while batch := self.ask(name, {**values, "offset": len(rows), "limit": 200}).items:
            rows += batch
        return rows

    def name_of(self, style: Style, key: object) -> str:
        kind, bare_key = _referred(style, key)
        if not kind:
            return words.subject(str(key)) if style.meaning in KINDS else str(key)
        name = self.names.of(kind, bare_key)
        return name if style.refers else f"{words.label(kind)} {name}"

    def models_of(self, subject: str | None) -> list[Any]:
        """What declares the fields that a change to this subject of the audit log holds."""
        kind, key = _referred(Style(Format.SUBJECT), subject)
        if kind == "setting":
            return [self.call.runtime.catalog.settings.get(str(key))]
        return [self.operation(DIRECTORIES[kind].page).reply_type] if kind and DIRECTORIES[kind].page else []

    def link_for(self, style: Style, key: object) -> str | None:
        """The page of what a key names, if this admin can open it."""
        kind, key = _referred(style, key)
        directory = DIRECTORIES.get(kind)
        if not (directory and directory.page and self.may(directory.page) and self.names.has(kind, key)):
            return None
        address = links.url(directory.page, {directory.argument: key})
        return None if address == self.here else address

    def load_names(self, rows: Sequence[Any], name: str) -> None:
        """Those of a whole column at once."""
        keys: dict[str, list[object]] = {}
        for row in rows:
            kind, key = _referred(style_of(row, name), getattr(row, name))
            keys.setdefault(kind, []).extend(key if isinstance(key, list) else [key])
        for kind in keys.keys() - {""}:
            self.names.load(kind, keys[kind])

    def workflow_url(self, page: Page, record: Any) -> str | None:
        """Temporal's UI shows everyone's workflows, so it is not for an admin with a scope."""
        if self.call.admin.scope_user_id:
            return None
        values = {name: value.lower() if isinstance(value, Choice) else value for name, value in record}
        return self.call.runtime.config.workflow_url(page.workflow.format_map(values)) if page.workflow else None

    def buttons(self, names: str, record: Any, known: Mapping[str, Any] | None = None) -> list[Button]:
        """Those of the named screens that this admin may use on this record."""
        values = {**(known or {}), **dict(record or {})}
        found = []
        for screen in (SCREENS[name] for name in names.split()):
            if self.may(screen.name) and (record is None or screen.offered(record)):
                derived = {name: getattr(record, name) for name in screen.about.split() if hasattr(record, name)}
                arguments = screen.arguments(values | derived)
                back = self.here if isinstance(screen, Action) else None
                found.append(Button(screen, arguments, links.url(screen.name, arguments, back=back)))
        return found


@dataclass(frozen=True)
class Form:
    entries: Entries
    content: bytes

    def text(self, name: str) -> str:
        return self.entries.get(name, [""])[0]


def _referred(style: Style, key: object) -> tuple[str, object]:
    """The kind and the key of what a value names. The kind is empty if it names nothing."""
    if kinds := KINDS.get(style.meaning):
        prefix, _, rest = str(key).partition(":")
        return (kinds[prefix], rest) if prefix in kinds and rest and ":" not in rest else ("", key)
    return style.refers, key


def photo_origin(runtime: Runtime) -> str:
    """The one other place from which a page may load pictures."""
    store = urlsplit(runtime.files.link("any"))
    return f"{store.scheme}://{store.netloc}"


def begin_visit(request: Request) -> Visit:
    return Visit(AdminWith(None).admit(request, request.cookies.get(cookies.SIGNED_IN, "")))


async def read_form(request: Request) -> Form:
    async with request.form(max_files=1, max_fields=FORM_FIELDS_MAX) as sent:
        upload = sent.get("file")
        content = b"" if upload is None or isinstance(upload, str) else await upload.read()
        return Form(entries_of(sent.multi_items()), content)


SignedIn = Annotated[Visit, Depends(begin_visit)]


async def _own_form(request: Request, visit: SignedIn) -> Form:
    form = await read_form(request)
    cookies.require_own_form(request, cookies.SIGNED_IN, form.entries.get("form_token", []))
    return form


# Every POST of a signed-in admin takes one: it is the guard against requests forged by another site.
OwnForm = Annotated[Form, Depends(_own_form)]
