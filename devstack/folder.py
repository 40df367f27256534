"""The data folder: everything that one embedded stack keeps."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from devstack.errors import StackError


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.stack_file = self.path / "stack.json"
        self.environment_file = self.path / "environment.json"
        self.secrets_file = self.path / "secrets.json"
        self.ports_file = self.path / "ports.json"
        self.processes_file = self.path / "processes.json"
        self.sample_file = self.path / "sample.json"
        self.logs = self.path / "logs"
        self.postgres = self.path / "postgres"
        self.redis = self.path / "redis"
        self.temporal = self.path / "temporal"

    def log_file(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder if needed and keep other stacks out. The system drops the lock if this process dies."""
        try:
            if not self.path.exists():
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                (self.path / ".gitignore").write_text("*\n")  # it holds secrets, and may be inside a repository
            self.logs.mkdir(mode=0o700, exist_ok=True)
            lock = (self.path / "up.lock").open("a+")
        except OSError as error:
            raise StackError(
                f"{self.path} cannot be the data folder: {error.strerror}. Choose another with --data-dir."
            ) from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.seek(0)
                app_url = read_json(self.stack_file).get("app_url")
                raise StackError(
                    f"Lumbung is already running on {self.path} (process {lock.read().strip()}, "
                    f"{f'at {app_url}' if app_url else 'starting or stopping'}). "
                    "Stop it first, or choose another folder with --data-dir."
                ) from None
            lock.truncate(0)
            lock.write(f"{os.getpid()}\n")
            lock.flush()
            yield


def read_json(path: Path) -> dict[str, Any]:
    """The object in the file, or an empty one if there is no file."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise StackError(f"{path} cannot be read: {error}") from error
    if not isinstance(content, dict):
        raise StackError(f"{path} cannot be read: it should hold a JSON object.")
    return content


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_private(path, json.dumps(content, indent=2) + "\n")


def write_private(path: Path, text: str) -> None:
    """Replace the file in one step. Only its owner can read it."""
    with NamedTemporaryFile("w", dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
