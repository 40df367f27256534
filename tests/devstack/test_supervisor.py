import os
import signal
import sys

import psutil
import pytest

from devstack.errors import StackError
from devstack.leftovers import is_alive
from devstack.process import Process
from devstack.supervisor import StopRequested, Supervisor

SLEEP = "import time; time.sleep(200)"


class Script(Process):
    def __init__(self, name, folder, code, ready_when=""):
        super().__init__(name, folder / f"{name}.log")
        self.code = code
        self.ready_when = ready_when

    def launch(self):
        self._spawn([sys.executable, "-u", "-c", self.code])

    def is_ready(self):
        return self.ready_when in self.log_file.read_text()


def test_a_process_that_dies_is_restarted_and_its_own_children_are_ended(tmp_path):
    said = []
    parent = Script("parent", tmp_path, f"import os; os.fork() and print('forked'); {SLEEP}", "forked")
    with Supervisor(said.append, lambda: None) as supervisor:
        supervisor.start(parent)
        first_pid = parent.pid
        [orphan] = psutil.Process(first_pid).children()
        os.kill(first_pid, signal.SIGKILL)
        while supervisor.pids["parent"] == first_pid or is_alive(orphan):
            supervisor.pause()
        assert parent.running
    assert not parent.running
    assert said == [f"parent was ended by signal 9; restarting it. Its log is {parent.log_file}"]


def test_a_failed_start_shows_the_log_and_stops_the_others(tmp_path):
    healthy = Script("healthy", tmp_path, SLEEP)
    broken = Script("broken", tmp_path, "raise SystemExit('no such setting')", "never")
    with (
        pytest.raises(StackError, match=r"(?s)broken stopped while starting.*no such setting"),
        Supervisor(print, lambda: None) as supervisor,
    ):
        supervisor.start(healthy, broken)
    assert not healthy.running


def test_a_failed_command_is_an_error(tmp_path):
    with Supervisor(print, lambda: None) as supervisor:
        supervisor.run(Script("good", tmp_path, "pass"))
        assert supervisor.pids == {}
        with pytest.raises(StackError, match=r"(?s)bad failed.*the cause"):
            supervisor.run(Script("bad", tmp_path, "raise SystemExit('the cause')"))


def test_ctrl_c_ends_a_wait_and_a_second_one_kills_what_will_not_stop(tmp_path):
    code = f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); print('deaf'); {SLEEP}"
    stubborn = Script("stubborn", tmp_path, code, "deaf")
    with Supervisor(print, lambda: None) as supervisor:
        supervisor.start(stubborn)
        signal.raise_signal(signal.SIGINT)
        with pytest.raises(StopRequested):
            supervisor.pause()
        assert stubborn.running
        signal.raise_signal(signal.SIGINT)
        while stubborn.running:
            os.sched_yield()
    assert stubborn.exit_code == -signal.SIGKILL
