"""A statement that comes as a table. It is read only as far as it explains itself, and the rest is asked."""

import hashlib
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property

from lumbung.core.clock import Clock
from lumbung.core.money import ZERO
from lumbung.core.tables.conventions import Entry, as_text, settle
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.grids import TITLE_ROWS_MAX, RawRow, Table, find_table
from lumbung.core.tables.spellings import NOTHING, DecimalMark, read_number
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading import columns, dates, notes, rows, signs, vocabulary
from lumbung.treasury.statements.reading.balances import Movement, Stated
from lumbung.treasury.statements.reading.columns import MONEY, SINGLE
from lumbung.treasury.statements.reading.notes import Label, Notes
from lumbung.treasury.statements.reading.schemas import (
    LINES_MAX,
    WORD_LENGTH_MAX,
    WORDS_MAX,
    Answer,
    Contents,
    Layout,
    Question,
    StatementOptions,
    TheirLine,
    joined,
    require_few_lines,
)
from lumbung.treasury.statements.reading.schemas import ColumnRole as Role
from lumbung.treasury.statements.reading.vocabulary import DIRECTIONS, IS_BOOKED, RUPIAH, role_of, word_of

ROWS_SHOWN = 8
EMPTY = "empty"  # the word of an empty cell
_SUMS: dict[Role | None, Label] = {Role.CREDIT: "in", Role.DEBIT: "out", Role.AMOUNT: "total"}


def read_table(content: bytes, options: StatementOptions, known: Mapping[str, Answer], clock: Clock) -> Contents:
    """`known` holds the remembered answers, by `layout_key`."""
    table = find_table(content, columns.header_score, 2 * LINES_MAX, columns.WHOLE_HEADER)
    if table is None:
        raise FileUnreadable(
            f"None of the first {TITLE_ROWS_MAX} rows is a header. A statement is MT940, camt.053, or a table with "
            "headings over a date and an amount."
        )
    notes.require_rupiah([*table.above, table.header])
    notes.require_rupiah_workbook(table)
    reading = _Reading(table, options, known, clock)
    try:
        return reading.contents()
    except (FileAmbiguous, FileUnreadable) as refusal:
        refusal.metadata["question"] = reading.question().model_dump_json()
        raise


def layout_key(headings: list[str]) -> str:
    return hashlib.sha256("|".join(map(word_of, headings)).encode()).hexdigest()


def _with_additions(remembered: Answer, given: Answer) -> Answer:
    merged = dict(remembered) | {name: value for name in Answer.model_fields if (value := getattr(given, name))}
    for one, other in (("money_in", "money_out"), ("booked", "not_booked")):
        said = [set(map(word_of, getattr(given, name))) for name in (one, other)]
        if both := said[0] & said[1]:
            raise FileAmbiguous(f"'{min(both)}' is given as both {one} and {other}.")
        merged[one] = sorted({*getattr(remembered, one), *said[0]} - said[1])
        merged[other] = sorted({*getattr(remembered, other), *said[1]} - said[0])
    return Answer.model_construct(**merged)


class _Reading:
    def __init__(self, table: Table, options: StatementOptions, known: Mapping[str, Answer], clock: Clock) -> None:
        self.table, self.options, self.clock = table, options, clock
        self.headings = [as_text(cell)[: 2 * WORD_LENGTH_MAX] for cell in table.header.cells]
        self.remembered = known.get(layout_key(self.headings), Answer())
        self.answer = _with_additions(self.remembered, options)
        self.columns = columns.with_answer(columns.by_heading(self.headings), self.answer.columns)
        self.rows = table.rows
        self.unknown_words: dict[Role, dict[str, int]] = {Role.DIRECTION: {}, Role.STATUS: {}}

    def contents(self) -> Contents:
        self._require_date_and_money()
        self.rows, others = rows.divide(self.table, self.headings, self.columns)
        require_few_lines(len(self.rows))
        self.columns = columns.with_answer(columns.by_content(self.headings, self.rows), self.answer.columns)
        self._require_date_and_money()
        sums = {position: _SUMS[self.columns.roles[position]] for position in self.columns.all(*MONEY)}
        said = notes.read_notes(self.table.above, self.table.header, others, sums, self.columns.one(Role.BALANCE))
        self._require_one_rupiah_account()
        day_at = self.columns.roles.index(Role.DATE)
        booked = {
            row.number: row for row in self.rows if not rows.is_pending(row.cells[day_at]) and self._is_booked(row)
        }
        numbers = self._numbers()
        written = [self._written(row, numbers, is_booked=row.number in booked) for row in self.rows]
        before, after = (self._balances(role, numbers) for role in (Role.BALANCE_BEFORE, Role.BALANCE))
        self._require_known_words()
        for row in booked.values():
            if row.cells[day_at] == "":
                raise FileUnreadable(f"Row {row.number} has no date.", row=row.number, column="date")
        days, period = dates.read_days(
            {("date", row.cells[day_at]): row.number for row in reversed(booked.values())},
            said,
            self.options,
            self.answer.date_order,
            self.headings[day_at],
            vocabulary.writes_day_first(self.headings),
            self.clock,
        )
        signed = signs.read(written, has_sides=bool(self.columns.all(Role.DEBIT, Role.CREDIT)))
        movements = [
            Movement(
                row.number,
                days["date", row.cells[day_at]] if row.number in booked else None,
                amount,
                is_debit,
                ZERO if doubt and self._opens_account(row) else before.get(row.number),
                after.get(row.number),
            )
            for row, amount, is_debit, doubt in zip(
                self.rows, signed.amounts, signed.is_debit, signed.doubtful, strict=True
            )
        ]
        try:
            movements, agreement = signs.settle(signed, movements, self._stated(said, numbers), self.answer)
        except (FileAmbiguous, FileUnreadable):
            self._require_known_columns()  # one of them may be the cause
            raise
        self._require_plain_lines(movements)
        balanced = [each for each in movements if each.day and each.after is not None]
        if not (agreement.covers_every_line or 1 < len(balanced) == len(booked)):
            self._require_known_columns()
            self._require_known_owner_of_directions(movements)
        references, descriptions = self.columns.all(Role.REFERENCE), self.columns.all(Role.DESCRIPTION)
        lines = [
            TheirLine(row.number, each.day, each.amount, _text(row, references), _text(row, descriptions))
            for row, each in zip(self.rows, movements, strict=True)
            if each.day
        ]
        return Contents(lines, agreement.closing_balances, period, answered=self._answered())

    def _balances(self, role: Role, numbers: Mapping[Entry, Decimal]) -> dict[int, Decimal]:
        """By row, and below zero where a column of their own says that the account is overdrawn."""
        found = {row.number: numbers[entry] for row in self.rows if (entry := self._entry(row, role)) in numbers}
        for at in self.columns.signs_of(role):
            for row in (row for row in self.rows if row.number in found and row.cells[at] != ""):
                if (word := word_of(row.cells[at])) not in self._directions:
                    self.unknown_words[Role.DIRECTION].setdefault(word, row.number)
                elif self._directions[word] < 0:
                    found[row.number] = -abs(found[row.number])
        return found

    def _require_known_owner_of_directions(self, movements: list[Movement]) -> None:
        """Where no second balance tells, a D beside the balance may be the line's or an overdrawn account's."""
        has_balance = any(each.after or each.before for each in movements)
        for at in self.columns.directions_beside_balance() if has_balance else []:
            is_answered = self.answer.columns[at : at + 1] == [Role.DIRECTION]
            is_only_sign = not self._has_signed_amounts and self.columns.all(Role.DIRECTION) == [at]
            says_out = any(self._directions.get(word_of(row.cells[at])) == -1 for row in self.rows)
            if not is_answered and (is_only_sign or says_out):
                self.columns.roles[at] = None
                cause = "may be the line's DIRECTION, or the BALANCE_SIGN that marks an overdrawn account"
                raise self._ask_columns(f"Beside the balance, {self._name(at)} {cause}.")

    def _opens_account(self, row: RawRow) -> bool:
        """A balance that equals its amount is also what is left when half goes out, so the words must agree."""
        said = _text(row, self.columns.all(Role.DESCRIPTION)) or ""
        is_whole = self._entry(row, Role.AMOUNT)[1] == self._entry(row, Role.BALANCE)[1] != ""
        return is_whole and vocabulary.says_money_in(said)

    def _require_plain_lines(self, movements: list[Movement]) -> None:
        if len(movements) > 2 and (last := movements[-1]).after is None:
            is_sum = last.amount == sum(each.amount for each in movements[:-1])
            if is_sum and "total" in map(notes.label_of, self.rows[-1].cells):
                raise FileUnreadable(f"Row {last.row} seems to be a total. Remove its date.", row=last.row)
        # A formula that failed, or was never worked out, comes as an empty cell.
        money = self.columns.all(*MONEY)
        gaps = [
            each for row, each in zip(self.rows, movements, strict=True) if any(row.cells[at] == "" for at in money)
        ]
        if 0 < len(gaps) < len(movements) and all(each.day and not each.amount for each in gaps):
            raise FileUnreadable(f"Row {gaps[0].row} lacks its amount. It may be a formula.", row=gaps[0].row)

    def _answered(self) -> Layout | None:
        if dict(self.answer) == dict(self.remembered):
            return None
        # What a column is said to be while it is empty says nothing of what it may come to hold.
        roles = zip(self.answer.columns, self.columns.roles, strict=False)
        said = [Role.EMPTY if role is Role.EMPTY else given for given, role in roles]
        return Layout(
            self.headings,
            self.answer.model_copy(update={"columns": said if self.options.columns else self.answer.columns}),
        )

    def question(self) -> Question:
        width = len(self.headings)
        return Question(
            headings=self.headings,
            rows=[[as_text(cell)[:WORD_LENGTH_MAX] for cell in row.cells[:width]] for row in self.rows[:ROWS_SHOWN]],
            columns=self.columns.roles,
            fixed_columns=self.columns.fixed,
            direction_words=list(self.unknown_words[Role.DIRECTION])[:WORDS_MAX],
            status_words=list(self.unknown_words[Role.STATUS])[:WORDS_MAX],
            answer=self.answer,
        )

    def _name(self, position: int) -> str:
        return f"'{self.headings[position]}'" if self.headings[position] else f"column {position + 1}"

    def _ask_columns(self, cause: str) -> FileAmbiguous:
        return FileAmbiguous(f"{cause} Give columns, with the role of each.", option="columns")

    def _require_date_and_money(self) -> None:
        for role in SINGLE:
            if len(found := self.columns.all(role)) > 1:
                raise self._ask_columns(f"{self._name(found[0])} and {self._name(found[1])} cannot both be {role}.")
        for name, roles in (("date", [Role.DATE]), ("amount", MONEY)):
            if not self.columns.all(*roles):
                raise self._ask_columns(f"Row {self.table.header.number} does not say which column is the {name}.")

    def _require_known_columns(self) -> None:
        if unknown := self.columns.all(None):
            names = ", ".join(map(self._name, unknown[:5]))
            raise self._ask_columns(f"This is not understood, and could change what the amounts mean: {names}.")

    def _require_known_words(self) -> None:
        for role, options in ((Role.STATUS, ("booked", "not_booked")), (Role.DIRECTION, ("money_in", "money_out"))):
            for word, row in self.unknown_words[role].items():
                cause = f"The {role.lower()} '{word}' in row {row} is not understood"
                raise FileAmbiguous(f"{cause}. Give it as {options[0]} or {options[1]}.", row=row, option=options[0])

    def _require_one_rupiah_account(self) -> None:
        for position in self.columns.all(Role.CURRENCY):
            for row in self.rows:
                if (word := word_of(row.cells[position])) and word not in RUPIAH:
                    raise FileUnreadable(f"Row {row.number} is not in rupiah.", row=row.number)
        for position in self.columns.all(Role.ACCOUNT) if self.options.account == "BANK" else []:
            if len({word_of(row.cells[position]) for row in self.rows} - {""}) > 1:
                raise self._ask_columns(f"{self._name(position)} names several accounts. Upload one account's lines.")

    def _is_booked(self, row: RawRow) -> bool:
        verdicts = []
        for position in self.columns.all(Role.STATUS):
            word = self._status(row, position)
            verdicts.append(IS_BOOKED.get(word, word not in self.answer.not_booked))
            is_answered = word in self.answer.booked or word in self.answer.not_booked
            if not (word in IS_BOOKED or is_answered or (row.cells[position] == "" and position in self._flags)):
                self.unknown_words[Role.STATUS].setdefault(word, row.number)
        return all(verdicts)

    def _status(self, row: RawRow, position: int) -> str:
        word = word_of(row.cells[position]) or EMPTY
        return "booked" if word[0].isdigit() and role_of(self.headings[position]) is Role.DATE else word

    @cached_property
    def _flags(self) -> set[int]:
        """Status columns that mark only the exceptions, so that an empty cell is a booked line."""
        statuses = self.columns.all(Role.STATUS)
        return {at for at in statuses if not any(IS_BOOKED.get(self._status(row, at)) for row in self.rows)}

    @cached_property
    def _directions(self) -> dict[str, int]:
        return dict.fromkeys(self.answer.money_in, 1) | dict.fromkeys(self.answer.money_out, -1) | DIRECTIONS

    @cached_property
    def _has_signed_amounts(self) -> bool:
        cells = (self._entry(row, Role.AMOUNT)[1] for row in self.rows)
        negative = any((read_number(cell, mark, 2) or 0) < 0 for cell in cells for mark in DecimalMark)
        return negative or bool(self.columns.all(Role.DEBIT, Role.CREDIT))

    def _written(self, row: RawRow, numbers: Mapping[Entry, Decimal], *, is_booked: bool) -> signs.Written:
        entries = [self._entry(row, role) for role in MONEY]
        amount, debit, credit = (signs.figure(each[1], numbers[each]) if each in numbers else None for each in entries)
        if is_booked and not (amount or debit or credit):
            self._require_known_columns()
            raise FileUnreadable(f"Row {row.number} has no amount, debit or credit.", row=row.number)
        words = [word_of(row.cells[at]) or EMPTY for at in self.columns.all(Role.DIRECTION)]
        said = {self._directions[word] for word in words if word in self._directions}
        if len(said) > 1:
            raise self._ask_columns(f"In row {row.number}, two columns disagree about the direction.")
        is_bare = is_booked and amount and amount.value and not amount.is_marked
        if is_bare and not said and set(words) - {EMPTY} and not self._has_signed_amounts:
            self.unknown_words[Role.DIRECTION].setdefault(next(word for word in words if word != EMPTY), row.number)
        if debit and "+" in str(self._entry(row, Role.DEBIT)[1]):
            debit = debit._replace(is_marked=False)  # one more debit, and not money in
        return signs.Written(row.number, amount, debit, credit, said.pop() if said else None)

    def _entry(self, row: RawRow, role: Role) -> Entry:
        position = self.columns.one(role)
        return role.lower(), "" if position is None else row.cells[position]

    def _numbers(self) -> dict[Entry, Decimal]:
        roles = [role for role in SINGLE if role is not Role.DATE and role in self.columns.roles]
        found = {self._entry(row, role): row.number for row in reversed(self.rows) for role in roles}
        marks = [self.options.decimal_mark] if self.options.decimal_mark else list(DecimalMark)
        return _read_numbers(
            {entry: at for entry, at in found.items() if entry[1] not in NOTHING}, marks, self.answer.decimal_mark
        )

    def _stated(self, said: Notes, numbers: Mapping[Entry, Decimal]) -> dict[Label, list[Stated]]:
        """A footer may be spelt otherwise than the lines, whose spelling decides only what it leaves open."""
        if not any(said.figures.values()):
            return {}
        marks = [
            mark
            for mark in DecimalMark
            if all(read_number(cell, mark, 2) == value for (_, cell), value in numbers.items())
        ]
        usual = marks[0] if len(marks) == 1 else self.answer.decimal_mark

        def value(cell: Cell, row: int) -> Decimal:
            return _read_numbers({("the figure", cell): row}, list(DecimalMark), usual)["the figure", cell]

        return {
            label: [Stated(row, [value(cell, row) for cell in cells]) for row, cells in figures]
            for label, figures in said.figures.items()
        }


def _read_numbers(
    found: Mapping[Entry, int], marks: list[DecimalMark], usual: DecimalMark | None
) -> dict[Entry, Decimal]:
    return settle(
        found,
        lambda _, cell, mark: read_number(cell, mark, 2),
        marks,
        lambda _: "a number with at most 2 decimals",
        usual,
    )


def _text(row: RawRow, positions: list[int]) -> str | None:
    return joined(*(as_text(row.cells[at]) for at in positions if row.cells[at] not in NOTHING))
