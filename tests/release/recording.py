import os
from importlib.metadata import version
from pathlib import Path

FOLDER = Path(__file__).parent
RECORDING = bool(os.environ.get("RECORD_RELEASE"))
CURRENT = FOLDER / version("lumbung")
RELEASES = sorted({*FOLDER.glob("[0-9]*"), *([CURRENT] if RECORDING else [])})


def keep(name, make_content):
    """With RECORD_RELEASE=1, adds a file to this version's folder. A file that is kept is never replaced."""
    if RECORDING and not (CURRENT / name).exists():
        CURRENT.mkdir(exist_ok=True)
        (CURRENT / name).write_bytes(make_content())
