import os
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

DAY = 86_400
WAIT_SECONDS = float(os.environ.get("TEST_WAIT_SECONDS", 90))


def eventually(condition, timeout=WAIT_SECONDS):
    """Polls until `condition` returns something true, and returns that. The timeout only guards against a hang."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        time.sleep(0.05)
    return result


def race(calls):
    """Starts the calls at the same instant, a thread each. Returns what each returned or raised."""
    calls = list(calls)
    barrier = Barrier(len(calls))

    def run(call):
        barrier.wait()
        try:
            return call()
        except Exception as error:
            return error

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))
