"""The download is replaced by a script that counts its runs; the other tests use the real programs."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from devstack.binaries import CACHE_VARIABLE, ensure_binaries
from devstack.errors import StackError


@pytest.fixture
def installer(tmp_path, monkeypatch):
    script = tmp_path / "installer"
    script.write_text(
        '#!/bin/sh\necho run >>"$0.runs"\nmkdir "$4" "$4/bin" || exit 1\n'
        'if [ -e "$0.dies" ]; then touch "$4/bin/half"; kill -9 $$; fi\nsleep 0.2\ntouch "$4/bin/whole"\n'
    )
    script.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(script))
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return script


def test_callers_at_the_same_time_share_one_installation(installer):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: (ensure_binaries() / "whole").exists(), range(4)))
    assert installer.with_suffix(".runs").read_text() == "run\n"


def test_an_installation_killed_half_way_starts_afresh(installer):
    installer.with_suffix(".dies").touch()
    with pytest.raises(StackError, match="could not be installed"):
        ensure_binaries()
    installer.with_suffix(".dies").unlink()
    assert [path.name for path in ensure_binaries().iterdir()] == ["whole"]


def test_an_unusable_cache_folder_names_the_way_out(installer, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(installer / "under-a-file"))
    with pytest.raises(StackError, match=CACHE_VARIABLE):
        ensure_binaries()
