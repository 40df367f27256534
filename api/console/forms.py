"""An action's form: its fields, what it starts with, and what sending it does."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from api.catalog import SCREENS
from api.console import edits, entries, links, menu, notices, panels
from api.console.edits import Conflict
from api.console.entries import Entries
from api.console.menu import page_named
from api.console.notices import Notice
from api.console.panels import Panel
from api.console.visits import Visit
from api.screens.fields import Field, Kind, fields_of
from api.screens.kinds import Action

# An entry of a form that was opened with no subject, so that the one typed in it stays a field like the others.
NO_SUBJECT = "no_subject"


@dataclass(frozen=True)
class ActionForm:
    visit: Visit
    action: Action
    subject: Panel | None
    fields: tuple[Field, ...]
    model: type[BaseModel] | None  # stricter than the operation's own
    conflict: Conflict | None = None

    @property
    def asks_for_subject(self) -> bool:
        return [field.hidden for field in self.fields if field.name in self.action.about.split()] == [False]

    def first_entries(self) -> Entries:
        current = self.subject.record.model_dump(mode="json") if self.subject and self.action.edits else {}
        names = f"{self.action.about} {self.action.carries}".split()
        from_link = {name: texts for name, texts in self.visit.query.items() if name in names}
        return entries.write(self.fields, current, self.visit) | from_link

    def send(self, entered: Entries, content: bytes, back: str) -> Notice:
        before = self.subject.record if self.subject else None
        if before and self.action.edits:
            edits.require_filled(self.fields, before, entered)
        values = entries.read(self.fields, entered, self.visit)
        if self.model:
            self.model.model_validate(values)
        reply = self.visit.ask(self.action.name, {**values, **self.action.sends}, content)
        told = dict(reply)
        if self.action.then:
            known = {**values, **(self.subject.known if self.subject else {}), **told}
            then = SCREENS[self.action.then]
            back = links.url(then.name, {} if then.name in menu.TABS else then.arguments(known))
        return notices.tell(self.action, reply, before, back, _secrets(told, self.action.reveals))


def open_form(visit: Visit, action: Action, entered: Entries) -> ActionForm:
    named = () if NO_SUBJECT in entered else action.about.split()
    about = {name: entered[name] for name in named if any(entered.get(name, ()))}
    subject = panels.load(visit, page_named(action.subject), about) if action.subject and about else None
    if action.subject and not action.about:
        subject = panels.load(visit, page_named(action.subject), {})
    model = action.model(subject.record) if action.model and subject else None
    fields = fields_of(model) if model else visit.operation(action.name).fields
    hidden = {"request_id", "version", *about}
    left_out = {*action.sends, *(action.not_with_subject.split() if about else ())}
    if action.not_with_subject and not about:
        left_out |= set(action.about.split())  # one is reached from its own page
    kept = [replace(field, hidden=field.name in hidden) for field in fields if field.name not in left_out]
    if [field.kind for field in kept if not field.hidden] == [Kind.GROUP]:
        kept = [replace(field, label="") for field in kept]  # it is the whole form, so it needs no frame
    kept.sort(key=partial(_place_in_form, action.leads_with.split()))
    return ActionForm(visit, action, subject, tuple(kept), model)


def _place_in_form(leading: list[str], field: Field) -> int:
    """Models list inherited fields first, which is seldom the order in which a person thinks of them."""
    if field.name in leading:
        return leading.index(field.name) - len(leading)
    if field.name in ("reason", "note"):
        return 2
    return 1 if field.kind in (Kind.TICK, Kind.SOME_OF) or not field.required else 0


def _secrets(reply: dict[str, Any], names: str) -> dict[str, str]:
    shown = {name: to_jsonable_python(reply[name]) for name in names.split()}
    return {
        name: "\n".join(f"{key}: {each}" for key, each in value.items()) if isinstance(value, dict) else str(value)
        for name, value in shown.items()
    }
