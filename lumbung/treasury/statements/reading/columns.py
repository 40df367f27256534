"""Which column is which: from its heading, from what it holds, and from an admin's answer."""

import re
from collections import Counter
from dataclasses import dataclass

from lumbung.core.errors import InvalidRequest
from lumbung.core.tables.conventions import as_text
from lumbung.core.tables.grids import RawRow
from lumbung.core.tables.spellings import NOTHING, DateOrder, DecimalMark, read_day, read_number
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading import vocabulary
from lumbung.treasury.statements.reading.schemas import ColumnRole as Role
from lumbung.treasury.statements.reading.vocabulary import DIRECTIONS, FOREIGN, IS_BOOKED, RUPIAH, role_of, word_of

WHOLE_HEADER = 1000  # the score of a row that names a date and an amount
PROSE_WORDS_MIN = 4
MONEY = (Role.AMOUNT, Role.DEBIT, Role.CREDIT)
SINGLE = (Role.DATE, *MONEY, Role.BALANCE, Role.BALANCE_BEFORE)
BALANCES = (Role.BALANCE, Role.BALANCE_BEFORE)
_CHECKED = (*BALANCES, Role.BALANCE_SIGN, Role.CURRENCY, Role.STATUS)


@dataclass(frozen=True)
class Columns:
    roles: list[Role | None]
    fixed: list[int]

    def all(self, *roles: Role | None) -> list[int]:
        return [position for position, role in enumerate(self.roles) if role in roles]

    def one(self, role: Role) -> int | None:
        return self.roles.index(role) if role in self.roles else None

    def directions_beside_balance(self) -> list[int]:
        """Those that could as well say whether the account is overdrawn."""
        balances, amounts = self.all(*BALANCES), self.all(Role.AMOUNT)
        return [
            at
            for at in self.all(Role.DIRECTION)
            if at - 1 in balances or (at + 1 in balances and at - 1 not in amounts)
        ]

    def signs_of(self, balance: Role) -> list[int]:
        """A sign belongs to the nearest balance or, between two, to the one before it."""
        balances = self.all(*BALANCES)
        nearest = {at: min(balances, key=lambda each: abs(each - at), default=at) for at in self.all(Role.BALANCE_SIGN)}
        return [at for at, each in nearest.items() if self.roles[each] is balance]


def header_score(cells: list[Cell]) -> int:
    """Failing a whole header, the widest row of words is taken for one, so that there is something to ask about."""
    filled = [cell for cell in cells if cell != ""]
    roles = set(map(role_of, filled)) - {None}
    if Role.DATE in roles and roles & set(MONEY) and not {":", "="} & set(filled):
        return WHOLE_HEADER + len(roles)
    is_words = all(isinstance(cell, str) and re.match(r"[^\d:=]+\d?$", cell) for cell in filled)
    return len(filled) + len(roles) if is_words and len(filled) > 1 else 0


def by_heading(headings: list[str]) -> list[Role | None]:
    roles = list(map(role_of, headings))
    dates = [position for position, role in enumerate(roles) if role is Role.DATE]
    dates.sort(key=lambda position: vocabulary.date_rank(headings[position]))
    for position in dates[1:]:
        roles[position] = Role.DATE if headings[position] == headings[dates[0]] else Role.IGNORE
    counts = Counter(roles)
    return [None if role in SINGLE and counts[role] > 1 else role for role in roles]


def with_answer(guessed: list[Role | None], answered: list[Role]) -> Columns:
    """A balance, a currency or a status that the file names stays one, so that no answer turns a check off."""
    fixed = [position for position, role in enumerate(guessed) if role in _CHECKED]
    if not answered:
        return Columns(guessed, fixed)
    if len(answered) != len(guessed):
        raise InvalidRequest(f"columns: the file has {len(guessed)} columns, not {len(answered)}", field="columns")
    roles = [
        guess if guess in _CHECKED or role is Role.EMPTY or (guess, role) == (Role.EMPTY, Role.IGNORE) else role
        for guess, role in zip(guessed, answered, strict=True)
    ]
    return Columns(roles, fixed)


def by_content(headings: list[str], rows: list[RawRow]) -> list[Role | None]:
    roles = by_heading(headings)
    for position, role in enumerate(roles):
        if role is Role.DESCRIPTION and rows and all(word_of(row.cells[position]) in IS_BOOKED for row in rows):
            roles[position] = Role.STATUS
        elif role not in (*SINGLE, Role.DESCRIPTION, Role.REFERENCE):
            cells = {row.cells[position] for row in rows}
            # A line that lacks the posting date that others have may not be booked yet.
            lacks_posting = "" in cells and len(cells) > 1 and "posting" in vocabulary.meanings(headings[position])
            roles[position] = Role.STATUS if lacks_posting else _role_of_cells(role, cells - {""})
    found = Columns(list(roles), [])
    beside = found.directions_beside_balance()
    of_amounts = {headings[at] for at in found.all(Role.DIRECTION) if at not in beside}
    for at in found.all(Role.DIRECTION):
        if "balance" in vocabulary.meanings(headings[at]) or (at in beside and headings[at] in of_amounts):
            roles[at] = Role.BALANCE_SIGN
    return roles


def _role_of_cells(headed: Role | None, cells: set[Cell]) -> Role | None:
    if cells <= set(NOTHING):
        return Role.EMPTY if headed in (None, Role.IGNORE) else headed
    if headed in (Role.DIRECTION, Role.CURRENCY):
        return headed
    words = set(map(word_of, cells))
    if words <= DIRECTIONS.keys():
        # A column of nothing but C may say "cleared" as well as "credit".
        return Role.DIRECTION if len(words) > 1 or len(min(words)) > 1 or not (headed or "c" in words) else None
    if headed is Role.STATUS or words & IS_BOOKED.keys():
        return Role.STATUS
    if all(word_of(cell) in RUPIAH - {"360"} or FOREIGN.fullmatch(str(cell).upper()) for cell in cells):
        return Role.CURRENCY
    if headed:
        return headed
    if words & DIRECTIONS.keys() - {"-"}:
        return Role.DIRECTION
    if any(IS_BOOKED.get(each) is False for word in words for each in word.split()):
        return None
    is_prose = any(sum(map(str.isalpha, word.split())) >= PROSE_WORDS_MIN for word in words)
    return Role.IGNORE if is_prose or all(map(_names_something, cells)) else None


def _is_number(cell: Cell) -> bool:
    return any(read_number(cell, mark, 8) is not None for mark in DecimalMark)


def _names_something(cell: Cell) -> bool:
    """An identifier, a date or a time of day, none of which can change what an amount means."""
    text = as_text(cell)
    is_identifier = re.search(r"\d{3}", text) and re.search(r"[^\W\d]", text) and not FOREIGN.search(text)
    is_moment = re.match(r"\d\d?:\d\d", text) or any(read_day(cell, order) for order in DateOrder)
    return bool(is_identifier or is_moment) and not _is_number(cell)
