from enum import auto

from lumbung.core.records import Choice, Record


class Standing(Choice):
    READ = auto()
    NOT_READ = auto()  # and no amount was found in it
    LEFT_BEHIND = auto()  # as the mapping says
    UNACCOUNTED = auto()  # blocks a final run


class TableCount(Record):
    table: str
    standing: Standing
    read_as: str | None = None  # its name in the reference schema
    rows: int | None  # None where the role cannot see them all
    deleted: int = 0  # by the column that the mapping names
    rows_in_view: int | None = None  # of a view over it, if that has fewer


class ColumnSum(Record):
    """A column that no stage reads from its table."""

    table: str
    column: str
    type: str
    standing: Standing
    rows: int | None  # that hold something other than zero; None where the role cannot read it
    total: str | None = None  # in 1.0's units; None unless it holds numbers
    first_row: str | None = None


class CodeCount(Record):
    table: str
    column: str
    code: str
    meaning: str | None  # None blocks a final run
    rows: int
    total: str | None = None  # of holdings
    first_row: str | None


class Outcome(Record):
    outcome: str
    table: str
    rows: int
    out_of: int
    blocks: bool


class Inventory(Record):
    tables: list[TableCount]
    columns: list[ColumnSum]
    codes: list[CodeCount]
    outcomes: list[Outcome]


NOT_TAKEN = Inventory(tables=[], columns=[], codes=[], outcomes=[])
