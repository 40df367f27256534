"""Processes that outlived whatever started them."""

import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from devstack.errors import StackError
from devstack.process import POLL_SECONDS, START_TIMEOUT_SECONDS


def is_alive(process: psutil.Process) -> bool:
    """A zombie counts as dead: in a container there may be nothing that collects orphans."""
    try:
        # Its files and ports are closed only when the last of its threads has ended.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def kill_and_wait(processes: Iterable[psutil.Process]) -> None:
    doomed = list(processes)
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while doomed := [process for process in doomed if is_alive(process)]:
        if time.monotonic() > deadline:
            raise StackError(f"Process {doomed[0].pid} of an earlier run does not end.")
        time.sleep(POLL_SECONDS)
