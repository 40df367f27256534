import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from dataclasses import astuple

import pytest

from devstack.addresses import choose_ports
from devstack.credentials import Credentials
from devstack.errors import StackError
from devstack.folder import DataFolder, read_json, write_json
from devstack.leftovers import end_recorded_processes, record_processes
from devstack.ports import LOOPBACK, free_port


def make_folder(path):
    path.mkdir()
    return DataFolder(path)


@pytest.fixture
def folder(tmp_path):
    return make_folder(tmp_path / "data")


@pytest.fixture
def sleeper():
    with subprocess.Popen(["sleep", "200"]) as process:
        yield process
        process.kill()


def test_secrets_are_kept_private_and_differ_between_folders(folder, tmp_path):
    admins = Credentials(folder).admins
    assert Credentials(folder).admins == admins
    assert Credentials(make_folder(tmp_path / "other")).admins != admins
    assert folder.secrets_file.stat().st_mode & 0o777 == 0o600


def test_lost_or_damaged_secrets_are_never_replaced(folder):
    folder.postgres.mkdir()
    with pytest.raises(StackError, match=r"secrets\.json is missing"):
        Credentials(folder)
    folder.secrets_file.write_text('{"cut')
    with pytest.raises(StackError, match=r"secrets\.json cannot be read"):
        Credentials(folder)
    assert folder.secrets_file.read_text() == '{"cut'


def test_a_file_cannot_be_the_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StackError, match="cannot be the data folder"), DataFolder(tmp_path / "file").locked():
        pass


def test_stacks_that_start_together_get_different_ports(folder, tmp_path):
    with ExitStack() as claims:
        first = choose_ports(folder, None, claims)
        second = choose_ports(make_folder(tmp_path / "other"), None, claims)
    assert len({*astuple(first), *astuple(second)}) == 2 * len(astuple(first))


def test_ports_are_kept_where_they_are_still_free(folder):
    with socket.create_server((LOOPBACK, free_port())) as other_program, ExitStack() as claims:
        taken, still_free = other_program.getsockname()[1], free_port()
        write_json(folder.ports_file, {"admin": taken, "redis": still_free})
        ports = choose_ports(folder, None, claims)
        assert ports.redis == still_free
        assert ports.admin != taken
        with pytest.raises(StackError, match=f"Port {taken} is in use"):
            choose_ports(folder, taken, claims)


def test_a_recorded_process_is_ended(folder, sleeper):
    record_processes(folder, {"app": sleeper.pid})
    assert end_recorded_processes(folder) == ["app"]
    assert sleeper.poll() == -9


def test_a_pid_that_passed_to_another_process_is_left_alone(folder, sleeper):
    record_processes(folder, {"app": os.getpid()})
    records = read_json(folder.processes_file)
    records["app"]["pid"] = sleeper.pid
    write_json(folder.processes_file, records)
    assert end_recorded_processes(folder) == []
    assert sleeper.poll() is None


def test_a_copy_of_the_folder_leaves_the_originals_processes_alone(folder, sleeper, tmp_path):
    record_processes(folder, {"app": sleeper.pid})
    assert end_recorded_processes(DataFolder(shutil.copytree(folder.path, tmp_path / "copy"))) == []
    assert sleeper.poll() is None
