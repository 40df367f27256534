"""Just enough of the MP4 format to tell a video from another file, and how long it is."""

import struct
from pathlib import Path
from typing import BinaryIO


def duration_seconds(path: Path) -> float | None:
    """None if the file is no MP4."""
    with path.open("rb") as file:
        try:
            _enter(file, b"moov")
            _enter(file, b"mvhd")
            layout = ">3x16xIQ" if file.read(1) == b"\x01" else ">3x8xII"
            ticks_per_second, ticks = struct.unpack(layout, file.read(struct.calcsize(layout)))
            return float(ticks / ticks_per_second)
        except (struct.error, ZeroDivisionError, ValueError, OSError):
            return None


def _enter(file: BinaryIO, wanted: bytes) -> None:
    while True:
        start = file.tell()
        size, name = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if name == wanted:
            return
        if size < 8:
            raise ValueError("not a box")
        file.seek(start + size)
