"""Tables that a command reads from disk. With several files at hand, a refusal must say which one it means."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lumbung.core.errors import Refusal
from lumbung.core.tables.grids import BYTES_MAX
from lumbung.core.tables.reading import Column, read_table
from lumbung.core.tables.spellings import DecimalMark


class Line(NamedTuple):
    place: str  # such as "forum.csv, row 12"
    values: dict[str, Any]


def read_files(paths: Sequence[Path], columns: Sequence[Column], decimal_mark: DecimalMark | None) -> list[Line]:
    lines = []
    for path in paths:
        with path.open("rb") as file:
            content = file.read(BYTES_MAX + 1)
        try:
            rows = read_table(content, columns, decimal_mark)
        except Refusal as refusal:
            message = refusal.message.replace("decimal_mark", "--decimal-mark")
            raise type(refusal)(f"{path.name}: {message}", **refusal.metadata) from None
        lines += [Line(f"{path.name}, row {number}", values) for number, values in rows.items()]
    return lines
