"""Running a decoder of users' files in a process of its own, since it may crash, hang or take gigabytes.

This module is also the program that starts for every such file, so it imports little.
"""

import os
import resource
import runpy
import signal
import subprocess
import sys
from contextlib import suppress

CPU_SECONDS_MAX = 20
DEADLINE_SECONDS = 60
TIMED_OUT = -signal.SIGALRM
_INHERITED = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")  # all that it may need to start, and no secret


def run(module: str, content: bytes, *arguments: str, memory_bytes: int) -> tuple[int, bytes]:
    """The module's exit status, which is negative if it crashed or ran past a limit, and its output."""
    ended = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(memory_bytes), str(DEADLINE_SECONDS), module, *arguments],
        input=content,
        capture_output=True,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    return ended.returncode, ended.stdout


def _confine(memory_bytes: int, seconds: int) -> None:
    # The kernel keeps the deadline, so it holds inside a C library, and when the parent has been killed.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    limits = {resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_CPU: CPU_SECONDS_MAX, resource.RLIMIT_CORE: 0}
    for name, limit in limits.items():
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(name, (limit, limit))


if __name__ == "__main__":
    _confine(int(sys.argv.pop(1)), int(sys.argv.pop(1)))
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
