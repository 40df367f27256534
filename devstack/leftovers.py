"""Processes that outlived whatever started them."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

import psutil

from devstack.errors import StackError
from devstack.folder import DataFolder, read_json, write_json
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


def record_processes(folder: DataFolder, pids: Mapping[str, int]) -> None:
    """Note what runs, for the next start in case this process is killed before it can stop them."""
    records = {}
    for name, pid in pids.items():
        with suppress(psutil.NoSuchProcess):
            records[name] = {"pid": pid, "fingerprint": _fingerprint(folder, psutil.Process(pid))}
    write_json(folder.processes_file, records)


def end_recorded_processes(folder: DataFolder) -> list[str]:
    """End what a killed run left running, and return the names. The caller holds the folder's lock."""
    names, processes = [], []
    for name, record in read_json(folder.processes_file).items():
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(record["pid"])
            if is_alive(process) and _fingerprint(folder, process) == record["fingerprint"]:
                processes += [process, *process.children(recursive=True)]
                names.append(name)
    kill_and_wait(processes)
    folder.processes_file.unlink(missing_ok=True)
    return names


def _fingerprint(folder: DataFolder, process: psutil.Process) -> str:
    """Differs when the pid has passed to another process, and in a copy of a running stack's folder."""
    seconds_after_boot = process.create_time() - psutil.boot_time()  # unmoved by a change of the system's clock
    return f"{folder.path.stat().st_ino}/{seconds_after_boot:.2f}"
