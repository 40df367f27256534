"""The `lumbung` command, run in this process against the test's own servers."""

import pytest
from typer.testing import CliRunner

from cli import context
from cli.main import app


@pytest.fixture
def lumbung_command(runtime, monkeypatch):
    """Returns click's result. A refusal or a fault is its `exception`."""

    def run(*arguments, config=None, **options):
        monkeypatch.setattr(context, "load_config", lambda data_dir: config or runtime.config)
        monkeypatch.setattr(context, "configure_logging", lambda: None)
        return CliRunner().invoke(app, list(map(str, arguments)), **options)

    return run
