"""Every code in the source with its meaning, and what those meanings come to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from lumbung.core.money import format_amount
from migrate1to2.connection import Source
from migrate1to2.inventory.schemas import CodeCount, Outcome
from migrate1to2.mapping.reference import OUTCOMES, TABLES
from migrate1to2.mapping.selects import IS_NUMBER, as_code

UNKNOWN_CODES_PER_COLUMN_MAX = 50
# "Most" of fewer rows than this says nothing.
OUTCOME_ROWS_MIN = 5


def count_codes(theirs: Source, table: str) -> Iterator[CodeCount]:
    layout = theirs.layout
    coded = [
        (name, column.codes, raw)
        for name, column in TABLES[table].columns.items()
        if column.codes and (raw := layout.raw(table, name))
    ]
    if not coded:
        return
    holdings = layout.raw(table, "total_amount") if table == "tips_ledgers" else None
    values = (f"{layout.typed(raw, 'bigint')}::text" if codes.are_bits else as_code(raw) for _, codes, raw in coded)
    grouped = (raw.sql if raw.category in "BENS" else f"{raw.sql}::text" for *_, raw in coded)
    combinations = theirs.raw(
        f"""SELECT count(*), min({layout.row_name(table)}::text),
                   sum({layout.typed(holdings, "numeric") if holdings else "0"}), {", ".join(values)}
            FROM {layout.relations[table].sql} WHERE {"true" if table == "users" else f"NOT ({layout.deleted(table)})"}
            GROUP BY {", ".join(grouped)}"""
    )
    for position, (name, codes, raw) in enumerate(coded, 3):
        rows: Counter[str] = Counter()
        totals: dict[str, Decimal] = defaultdict(Decimal)
        first_rows: dict[str, str | None] = {}
        for found in combinations:
            for code in _bits(found[position]) if codes.are_bits else [found[position]]:
                rows[code] += found[0]
                totals[code] += found[2] or 0
                first_rows[code] = min(filter(None, (found[1], first_rows.get(code))), default=None)
        meanings, unknown = layout.mapping.meanings(table, name), 0
        for code in sorted(rows, key=lambda code: (len(code), code)):
            meaning = meanings.get(code, None if codes.meanings or IS_NUMBER.fullmatch(code) else code)
            unknown += meaning is None
            if meaning is not None or unknown <= UNKNOWN_CODES_PER_COLUMN_MAX:
                yield CodeCount(
                    table=layout.relations[table].name,
                    column=raw.name,
                    code=code,
                    meaning=meaning,
                    rows=rows[code],
                    total=format_amount(totals[code]) if holdings else None,
                    first_row=first_rows[code],
                )


def _bits(value: str | None) -> list[str]:
    number = int(value or 0)
    return [str(1 << bit) for bit in range(min(number.bit_length(), 63) if number >= 0 else 63) if number >> bit & 1]


def count_outcomes(theirs: Source, table: str) -> Iterator[Outcome]:
    conditions = {name: condition for name, (of, condition) in OUTCOMES.items() if of == table}
    if conditions:
        counts = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in conditions.values())
        ((total, *found),) = theirs.rows(f"SELECT count(*), {counts} FROM {table}")
        for name, rows in zip(conditions, found, strict=True):
            blocks = 2 * rows > total and rows >= OUTCOME_ROWS_MIN and name not in theirs.layout.mapping.confirm
            yield Outcome(
                outcome=name, table=theirs.layout.relations[table].name, rows=rows, out_of=total, blocks=blocks
            )
