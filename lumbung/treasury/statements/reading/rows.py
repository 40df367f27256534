"""Telling a table's transactions from the titles, totals and remarks between them."""

import re
from datetime import date

from lumbung.core.tables.errors import FileTooLarge, FileUnreadable
from lumbung.core.tables.grids import RawRow, Table, require_within_header
from lumbung.core.tables.spellings import DateOrder, read_day
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading import notes
from lumbung.treasury.statements.reading.columns import MONEY, SINGLE, Columns
from lumbung.treasury.statements.reading.schemas import ColumnRole as Role
from lumbung.treasury.statements.reading.vocabulary import IS_BOOKED, is_klikbca, meanings, role_of, word_of

REMARK_WORDS_MAX = 100_000
_PENDING_PART = r"(pending|uncleared|unposted)( \w+)?|(\w+ )?(pending|tertunda)"
_MAY_BE_BALANCE = re.compile("saldo|bal", re.IGNORECASE)
_LEAP_YEAR_END = date(2024, 12, 31)


def divide(table: Table, headings: list[str], columns: Columns) -> tuple[list[RawRow], list[RawRow]]:
    """The transactions, and the rest. A row with money in it is left out only if it says what else it is."""
    day_at, money = columns.roles.index(Role.DATE), columns.all(*MONEY)
    titles = {_text(row) for row in table.above}
    description_at = columns.one(Role.DESCRIPTION) if is_klikbca(headings) else None
    is_dated: dict[Cell, bool] = {}
    transactions: list[RawRow] = []
    others: list[RawRow] = []
    remark_words = 0
    for row in table.rows:
        row = row if description_at is None else _rejoined(row, description_at, len(table.header.cells))
        day = row.cells[day_at]
        if day not in is_dated:
            is_dated[day] = is_pending(day) or any(read_day(day, each, latest=_LEAP_YEAR_END) for each in DateOrder)
        has_money = any(re.search(r"[1-9]", str(row.cells[position])) for position in money)
        is_stacked = bool(others) and others[-1].number >= row.number - 2 and notes.heads_figures(others[-1])
        if is_stacked and all(cell == "" or notes.is_figure(cell) for cell in row.cells):
            is_transaction = False
        elif is_dated[day]:
            is_remark = not has_money and (_labels(row) & {"opening", "closing"} or len(_text(row)) == 1)
            is_transaction = not (is_remark or _states_balance(row))
        elif has_money:
            is_transaction = not (_is_summary(row, day) or _text(row) in titles)
        else:
            is_transaction = False
            _require_same_columns(row, headings, columns)
        if is_transaction:
            require_within_header(table, row)
            transactions.append(row)
        elif not _is_time_of_day(row):
            others.append(row)
            text = " ".join(map(str, _text(row)))
            remark_words += len(text) // 20 + len(re.findall(r"[ :=]", text)) + 1
            if remark_words > REMARK_WORDS_MAX:
                raise FileTooLarge(f"The file has over {REMARK_WORDS_MAX:,} words outside its lines. Split it.")
    last = transactions[-1].number if transactions else 0
    for row in (*table.above, *others):
        is_heading = row.number < last and not any(map(notes.is_figure, _text(row)))
        if is_heading and re.fullmatch(_PENDING_PART, word_of(_text(row)[0])):
            raise FileUnreadable(f"Row {row.number} heads lines that are not booked. Remove them.", row=row.number)
    return transactions, others


def is_pending(day: Cell) -> bool:
    """BCA writes PEND in place of the date."""
    return IS_BOOKED.get(word_of(day)) is False


def _is_time_of_day(row: RawRow) -> bool:
    """Livin' by Mandiri gives each line's time a row of its own."""
    return len(text := _text(row)) == 1 and bool(re.fullmatch(r"[\d:]{5,8}( WI\w+)?", str(text[0])))


def _states_balance(row: RawRow) -> bool:
    """A statement, or each of its days, may open and close with its balance, dated and in the place of an amount."""
    named = (meanings(cell) for cell in row.cells if isinstance(cell, str) and _MAY_BE_BALANCE.search(cell))
    return any(each in ({"balance", "opening"}, {"balance", "closing"}) for each in named)


def _text(row: RawRow) -> tuple[Cell, ...]:
    return tuple(cell for cell in row.cells if cell != "")


def _labels(row: RawRow) -> set[notes.Label | None]:
    return {notes.label_of(part) for _, part in notes.parts(row.cells)} - {None}


def _is_summary(row: RawRow, day: Cell) -> bool:
    """A line whose date is missing or mistyped is none, though it may have a cell that says `Debit`."""
    first = next((part for _, part in notes.parts(row.cells)), "")
    is_labelled = notes.label_of(first) is not None and word_of(first) not in ("db", "cr", "dr")
    return is_labelled or (not notes.is_figure(day) and bool(_labels(row) - {"in", "out"}))


def _rejoined(row: RawRow, description_at: int, width: int) -> RawRow:
    """KlikBCA puts no quotes around a description that has commas."""
    cells = list(row.cells)
    while len(cells) > width and cells[-1] == "":
        cells.pop()
    end = description_at + len(cells) - width + 1
    if (
        len(cells) == width
        or not re.fullmatch(r"'?\d{4}", str(cells[end]))
        or re.fullmatch(r"'?\d{4}", str(cells[end - 1]))
    ):
        return row
    cells[description_at:end] = [", ".join(map(str, cells[description_at:end]))]
    return RawRow(row.number, cells)


def _require_same_columns(row: RawRow, headings: list[str], columns: Columns) -> None:
    """The header may come again in another language, but not in another order."""
    roles = list(map(role_of, row.cells))
    if Role.DATE in roles and set(MONEY) & set(roles):
        for position in columns.all(*SINGLE):
            if roles[position] not in (None, role_of(headings[position])):
                cause = "starts another table, whose columns differ. Upload each by itself"
                raise FileUnreadable(f"Row {row.number} {cause}.", row=row.number)
