"""A child process with a log file, which can be started, awaited, stopped and started again."""

import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from devstack.errors import StackError
from devstack.ports import is_free

START_TIMEOUT_SECONDS = 180
STOP_TIMEOUT_SECONDS = 20
POLL_SECONDS = 0.05
_LOG_TAIL_LINES = 20
_LOG_BYTES_MAX = 20_000_000


class Process(ABC):
    stop_signal = signal.SIGTERM

    def __init__(self, name: str, log_file: Path, ports: Sequence[int] = ()) -> None:
        self.name = name
        self.log_file = log_file
        self.ports = ports
        self._child: subprocess.Popen[bytes] | None = None
        self._group_ended = False
        self._log_offset = 0

    @abstractmethod
    def launch(self) -> None:
        """Start the process without waiting for it."""

    @abstractmethod
    def is_ready(self) -> bool:
        """Whether it answers requests."""

    @property
    def pid(self) -> int:
        if self._child is None:
            raise StackError(f"{self.name} has not been started.")
        return self._child.pid

    @property
    def exit_code(self) -> int | None:
        """None until it has ended. A negative code is the signal that ended it."""
        return None if self._child is None else self._child.poll()

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        """Start the process, unless it runs already, and return when it is ready."""
        try:
            if not self.running:
                self.launch()
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def wait_until_ready(self, pause: Callable[[], None] = lambda: time.sleep(POLL_SECONDS)) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while self.running:
            if self.is_ready():
                return
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {START_TIMEOUT_SECONDS} seconds")
            pause()
        raise self.failure("stopped while starting")

    def send(self, number: signal.Signals) -> None:
        if self._child is not None:
            self._child.send_signal(number)

    def wait_until_stopped(self) -> None:
        """Wait for the process to end, and kill it if it takes too long."""
        if self._child is not None:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_TIMEOUT_SECONDS)
        self.kill()

    def stop(self) -> None:
        self.send(self.stop_signal)
        self.wait_until_stopped()

    def kill(self) -> None:
        """Send SIGKILL to the process and to any children it has, also those it left behind when it died."""
        if self._child is not None and not self._group_ended:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
            self._group_ended = True

    def output(self) -> str:
        """What it has logged since it was last launched."""
        with self.log_file.open("rb") as log:
            log.seek(self._log_offset)
            return log.read().decode(errors="replace")

    def failure(self, what_happened: str) -> StackError:
        tail = "\n".join(self.output().splitlines()[-_LOG_TAIL_LINES:])
        return StackError(f"{self.name} {what_happened}. The end of {self.log_file}:\n{tail}")

    def _spawn(self, command: Sequence[str | Path], stdin: str = "", **options: Any) -> subprocess.Popen[bytes]:
        for port in self.ports:
            if not is_free(port):
                raise StackError(f"{self.name} cannot start: another program is using port {port}.")
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        if self.log_file.exists() and self.log_file.stat().st_size > _LOG_BYTES_MAX:
            self.log_file.replace(self.log_file.with_suffix(".log.1"))
        with self.log_file.open("ab") as log:
            self._log_offset = log.tell()
            # In a session of its own, Ctrl-C reaches only the parent, which stops its children in order.
            self._child = child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True, **options
            )
        self._group_ended = False
        if child.stdin is not None:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(stdin.encode())
        return child

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
