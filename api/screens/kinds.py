"""How a screen is declared. Its name is that of its admin operation, and its address below /console.

A list of names is one string with spaces between them.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import BaseModel

NEW_SECRET = "Copy the secret now. It is not shown again."


class Caution(str):
    """A message that is not plain good news."""


# What an action did. Unless it holds whenever the operation succeeds, it is a function of the reply.
Message = str | Callable[[Any], str]


@dataclass(frozen=True)
class Screen:
    name: str
    title: str
    _: KW_ONLY
    about: str = ""  # the fields that a link to it takes from the record or the page that the link is on
    offered: Callable[[Any], object] = lambda record: True
    operation: str = ""  # for a page that shows the one row of a list's operation
    intro: str = ""
    template: str = ""

    def arguments(self, known: Mapping[str, Any]) -> dict[str, Any]:
        return {name: known[name] for name in self.about.split() if known.get(name) not in (None, "", 0)}


@dataclass(frozen=True, kw_only=True)
class Page(Screen):
    """An operation that changes nothing. Only these run on a GET."""

    is_list: bool = False
    columns: str = ""  # "created_at as Time, amount"; of a single record, the facts. By default, every field.
    heading: Callable[[Any], str] | None = None
    starts_with: Mapping[str, str] = field(default_factory=dict)  # filters
    opens: str = ""  # the page of a row
    buttons: str = ""
    row_buttons: str = ""
    parts: str = ""  # other pages, shown below it
    workflow: str = ""  # the id of a record's workflow, like "vault-{vault_id}"
    history: str = ""  # a record's subject in the audit log, like "role:{name}"
    changing: Callable[[Any], bool] = lambda record: False  # while it is, the page refreshes itself
    empty: str = "Nothing here yet."


@dataclass(frozen=True, kw_only=True)
class Table(Page):
    is_list: bool = True


@dataclass(frozen=True, kw_only=True)
class Action(Screen):
    """An operation that changes something: a form on a GET, run on a POST."""

    done: Message = "Saved."
    requested: Message = "Requested. Nothing changes until another admin approves."  # when the reply has an approval
    # When the reply's `changed` is false, or it has none and shows the subject as it was. Every edit has one.
    unchanged: Message = ""
    subject: str = ""  # the page of the thing that it acts on
    edits: bool = False  # the form starts with the subject's values, and names their version
    carries: str = ""  # fields that start with the values of the row that links to it
    leads_with: str = ""  # fields that come first, in this order
    not_with_subject: str = ""  # other ways to name a subject
    model: Callable[[Any], type[BaseModel]] | None = None  # of its form, when that depends on the subject
    sends: Mapping[str, object] = field(default_factory=dict)  # values that the form does not ask for
    # From the form's values and its subject: what must be acknowledged before it is sent, if anything.
    remark: Callable[[Mapping[str, Any], Any], str] | None = None
    at_once: bool = False  # its button acts, with no form between
    grave: bool = False
    then: str = ""  # where it leads. By default, back.
    reveals: str = ""  # fields of the reply that are shown once

    def arguments(self, known: Mapping[str, Any]) -> dict[str, Any]:
        return super().arguments(known) | {name: known[name] for name in self.carries.split() if name in known}


class Group(StrEnum):
    """The menu's headings, in order."""

    QUEUES = "Queues"
    CUSTOMERS = "Customers"
    FINANCE = "Finance"
    ENGAGEMENT = "Engagement"
    SYSTEM = "System"


class Section(NamedTuple):
    """An entry of the menu. Features that give the same title share it."""

    group: Group
    title: str
    tabs: str


def status_in(*statuses: str) -> Callable[[Any], bool]:
    return lambda record: record.status in statuses


def saved_with_notice(reply: Any) -> str:
    waits = Caution("Saved. What is worse for holders is announced to them, and has not started yet.")
    return waits if reply.upcoming else "Saved."


def any_title(record: Any) -> str:
    return str(record.titles.get("id") or next(iter(record.titles.values()), "Untitled"))
