"""Keeps the stack's processes running until it is told to stop."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from devstack.errors import StackError
from devstack.process import POLL_SECONDS, Process

RESTART_DELAY_SECONDS_MAX = 5.0
# A process that lasted this long was not failing to start, so it is restarted without delay.
STEADY_SECONDS = 10.0


class StopRequested(Exception):
    """Ctrl-C or a signal asked the stack to stop."""


@dataclass
class _Watch:
    process: Process
    launched_at: float
    delay_seconds: float = 0.0
    restart_at: float | None = None


class Supervisor:
    """Single-threaded: every wait goes through `pause`, which restarts what died and notices signals."""

    def __init__(self, say: Callable[[str], None], on_change: Callable[[], None]) -> None:
        self._say = say
        self._on_change = on_change
        self._groups: list[list[Process]] = []
        self._watches: list[_Watch] = []
        self._stop_requests = 0
        self._former_handlers: dict[signal.Signals, Any] = {}

    @property
    def pids(self) -> dict[str, int]:
        return {process.name: process.pid for group in self._groups for process in group}

    def start(self, *processes: Process) -> None:
        """Start these side by side, wait until all are ready, and restart them from then on."""
        self._launch(processes)
        for process in processes:
            process.wait_until_ready(self.pause)
        self._watches += [_Watch(process, time.monotonic()) for process in processes]

    def run(self, process: Process) -> None:
        """Run a process to its end, which must be a success."""
        group = self._launch((process,))
        while process.running:
            self.pause()
        self._groups.remove(group)
        self._on_change()
        if process.exit_code != 0:
            raise process.failure("failed")

    def pause(self, seconds: float = POLL_SECONDS) -> None:
        time.sleep(seconds)
        if self._stop_requests:
            raise StopRequested
        for watch in self._watches:
            if not watch.process.running:
                self._revive(watch)

    def _launch(self, processes: tuple[Process, ...]) -> list[Process]:
        group: list[Process] = []
        self._groups.append(group)
        for process in processes:
            process.launch()
            group.append(process)
            self._on_change()
        return group

    def _revive(self, watch: _Watch) -> None:
        process, now = watch.process, time.monotonic()
        if watch.restart_at is None:
            process.kill()
            self._say(f"{process.name} {_how_it_ended(process)}; restarting it. Its log is {process.log_file}")
            if now - watch.launched_at > STEADY_SECONDS:
                watch.delay_seconds = 0.0
            watch.restart_at = now + watch.delay_seconds
        if now < watch.restart_at:
            return
        watch.delay_seconds = min(2 * watch.delay_seconds + 0.25, RESTART_DELAY_SECONDS_MAX)
        try:
            process.launch()
        except (StackError, OSError) as error:
            self._say(f"{error} Trying again.")
            watch.restart_at = now + watch.delay_seconds
        else:
            watch.launched_at, watch.restart_at = now, None
            self._on_change()

    def _on_signal(self, *_: object) -> None:
        self._stop_requests += 1
        if self._stop_requests > 1:
            for group in self._groups:
                for process in group:
                    process.send(signal.SIGKILL)

    def __enter__(self) -> Self:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
            numbers.append(signal.SIGHUP)
        self._former_handlers = {number: signal.signal(number, self._on_signal) for number in numbers}
        return self

    def __exit__(self, *exception: object) -> None:
        # Last started, first stopped: the services finish their work while the servers still answer.
        for group in reversed(self._groups):
            for process in group:
                process.send(process.stop_signal)
            for process in group:
                process.wait_until_stopped()
        for number, handler in self._former_handlers.items():
            signal.signal(number, handler)


def _how_it_ended(process: Process) -> str:
    code = process.exit_code or 0
    return f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
