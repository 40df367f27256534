"""The names and pages of the things that keys refer to, as far as one admin may see them."""

import re
from collections.abc import Iterable
from typing import Any

from sqlalchemy import func

from api.calls import AdminCall
from api.catalog import FEATURES
from lumbung.core import db, sql
from lumbung.core.meanings import Format, Meaning

DIRECTORIES = {directory.kind: directory for feature in FEATURES for directory in feature.directories}
_LOGGED = {each.logged_as or kind: kind for kind, each in DIRECTORIES.items()}
# By how a `kind:key` is written. The ledger's `gift:3` is a gift that was sent, and the log's is one on sale.
KINDS: dict[Meaning | None, dict[str, str]] = {
    Format.SUBJECT: _LOGGED,
    Format.LEDGER_REFERENCE: _LOGGED | {each.booked_as: kind for kind, each in DIRECTORIES.items() if each.booked_as},
}
OPTIONS_MAX = 30  # of a list that is shown whole

Key = int | str
Option = tuple[Key, str]


class Names:
    def __init__(self, call: AdminCall) -> None:
        self._call = call
        self._known: dict[tuple[str, str], str | None] = {}
        self._whole: dict[str, list[Option] | None] = {}

    def load(self, kind: str, keys: Iterable[object]) -> None:
        """One query for a whole column. Keys may be any text that was typed."""
        wanted = {str(key) for key in keys if key is not None and (kind, str(key)) not in self._known}
        if not wanted or not DIRECTORIES[kind].rows:
            return
        if DIRECTORIES[kind].has_text_keys:
            found = self._rows(kind, sql.given("key = ANY (%(keys)s)", keys=[key for key in wanted if "\0" not in key]))
        else:
            found = self._rows(
                kind, sql.given("key = ANY (%(keys)s::bigint[])", keys=[*map(int, filter(is_id, wanted))])
            )
        self._known |= {(kind, key): None for key in wanted} | {(kind, str(key)): name for key, name in found}

    def has(self, kind: str, key: object) -> bool:
        self.load(kind, [key])
        return not DIRECTORIES[kind].rows or self._known.get((kind, str(key))) is not None

    def of(self, kind: str, key: object) -> str:
        """The key itself, if it has no name that this admin may see."""
        if spelt := DIRECTORIES[kind].spelt:
            return spelt(str(key))
        name = self._known.get((kind, str(key))) if self.has(kind, key) else None
        return f"{name} · {key}" if name and DIRECTORIES[kind].shows_key else name or str(key)

    def may_pick(self, kind: str) -> bool:
        return bool(kind) and not self._call.admin.permissions.isdisjoint(DIRECTORIES[kind].picked_with)

    def whole_list(self, kind: str) -> list[Option] | None:
        """None if it is so long that it has to be searched."""
        if kind not in self._whole:
            found = None if DIRECTORIES[kind].found_by else self.search(kind, "", OPTIONS_MAX + 1)
            self._whole[kind] = found if found is not None and len(found) <= OPTIONS_MAX else None
        return self._whole[kind]

    def search(self, kind: str, text: str, count_max: int) -> list[Option]:
        matches = sql.given("strpos(lower(name), lower(%(text)s)) > 0 OR key::text = %(text)s", text=text)
        found = self._rows(kind, matches, count_max)
        self._known |= {(kind, str(key)): name for key, name in found}
        return sorted(((key, self.of(kind, key)) for key, _ in found), key=lambda option: option[1].casefold())

    def _rows(self, kind: str, condition: sql.Condition, count_max: int | None = None) -> list[Any]:
        directory = DIRECTORIES[kind]
        query = sql.select(directory.rows, condition, *directory.visible(self._call.admin), columns=("key", "name"))
        if count_max:
            # The shortest first, so that a name that is part of many others can still be reached.
            query = query.order_by(func.length(sql.column("name")), sql.column("name")).limit(count_max)
        with self._call.begin() as conn:
            return db.rows(conn, query)


def is_id(text: str) -> bool:
    """With a zero in front, it is the start of a phone number."""
    return re.fullmatch("[1-9][0-9]{0,17}", text) is not None
