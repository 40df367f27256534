"""A form that edits a record: what it read, and what becomes of it when a colleague saves first."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import NoneType
from typing import Any, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, to_json

from api.console import entries
from api.console.entries import Entries
from api.console.visits import Visit
from api.screens.fields import Field, Kind
from api.screens.kinds import Action
from lumbung.core.versions import Versioned

_FIELD = "console.read"
_KEPT_SECONDS = 10 * 3600  # as long as a sign-in
# Of these, nothing is an answer.
_MAY_BE_EMPTY = (Kind.TICK, Kind.TICK_OR_NOTHING, Kind.SOME_OF, Kind.LINES, Kind.ROWS, Kind.PAIRS)

Path = tuple[str, ...]


@dataclass(frozen=True)
class Conflict:
    """`before` and `after` are the colleague's change. `entered` has it too, except in the fields that both changed."""

    before: Any
    after: Any
    contested: list[Path]
    entered: Entries
    is_read_known: bool


def remember(visit: Visit, action: Action, record: BaseModel) -> None:
    """Only to explain a conflict. The refusal does not depend on it."""
    values, call = record.model_dump(mode="json"), visit.call
    sealed = call.runtime.keyring.encrypt(json.dumps(values), _FIELD, call.admin.id)
    call.runtime.redis.set(_key(visit, action, values), sealed, ex=_KEPT_SECONDS)


def merge(visit: Visit, action: Action, fields: Sequence[Field], record: BaseModel, entered: Entries) -> Conflict:
    """Sent again, the form then changes only what its author changed."""
    call, saved = visit.call, record.model_dump(mode="json")
    version_read = entered.get("version", [""])[0]
    sealed = cast(str | None, call.runtime.redis.get(_key(visit, action, saved | {"version": version_read})))
    shown = [field for field in fields if not field.hidden and field.name in saved]
    theirs, typed = entries.write(shown, saved, visit), entries.read(shown, entered, visit)
    read = json.loads(call.runtime.keyring.decrypt(sealed, _FIELD, call.admin.id)) if sealed else None
    # Each goes through the form, so that equal values are spelt alike.
    old = entries.read(shown, entries.write(shown, read, visit), visit) if read else {}
    new = entries.read(shown, theirs, visit)
    merged, contested = entered | {"version": [str(saved["version"])]}, []
    for path, _ in _inputs(shown):
        if read and _at(typed, path) == _at(old, path):
            merged = {name: texts for name, texts in merged.items() if not _is_within(name, path)}
            merged |= {name: texts for name, texts in theirs.items() if _is_within(name, path)}
        elif _at(new, path) != _at(typed, path) and not (read and _at(new, path) == _at(old, path)):
            contested.append(path)
    remember(visit, action, record)
    unasked = record.edit_type.also_sets if read and isinstance(record, Versioned) else ()
    names = [*(field.name for field in shown), *unasked]
    sides: list[Any] = [{name: values.get(name) for name in names} for values in (read or typed, saved)]
    if len(shown) == 1 and shown[0].kind is Kind.GROUP:  # the whole form, so its name says nothing
        sides = [side[shown[0].name] for side in sides]
    return Conflict(sides[0], sides[1], contested, merged, is_read_known=read is not None)


def require_filled(fields: Sequence[Field], record: BaseModel, entered: Entries) -> None:
    """An emptied field would otherwise take its default, or stay as it was, and the page would say "Saved"."""
    stored = type(record).model_fields
    emptied = [
        InitErrorDetails(type="missing", loc=path, input=None)
        for path, field in _inputs(fields)
        if not field.hidden and field.kind not in _MAY_BE_EMPTY and field.default != ""
        if ".".join(path) in entered and not "".join(entered[".".join(path)]).strip()
        if not field.nullable or (path == (field.name,) and _is_never_null(stored.get(field.name)))
    ]
    if emptied:
        raise ValidationError.from_exception_data("Edit", emptied)


def _is_never_null(stored: Any) -> bool:
    return stored is not None and NoneType not in get_args(stored.annotation)


def _inputs(fields: Sequence[Field], path: Path = ()) -> Iterator[tuple[Path, Field]]:
    """A list of rows counts as one."""
    for field in fields:
        if field.kind is Kind.GROUP:
            yield from _inputs(field.parts, (*path, field.name))
        else:
            yield (*path, field.name), field


def _at(values: Any, path: Path) -> Any:
    return _at((values or {}).get(path[0]), path[1:]) if path else values


def _is_within(name: str, path: Path) -> bool:
    return tuple(name.split(".")[: len(path)]) == path


def _key(visit: Visit, action: Action, values: dict[str, Any]) -> str:
    named = [visit.call.admin.id, action.name, *(str(values.get(name)) for name in (*action.about.split(), "version"))]
    return f"console:read:{hashlib.sha256(to_json(named)).hexdigest()}"
