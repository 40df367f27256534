"""The main job: import a 1.0 database, sign in, and watch a vault pay out."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from decimal import ROUND_DOWN, Decimal
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from cli.catalog import CATALOG
from lumbung.core.runtime import open_runtime
from migrate1to2.sample import SAMPLE_SIGN_IN
from tests.support.stack import START_SECONDS_MAX, Stack
from tests.support.waiting import DAY, eventually

pytestmark = pytest.mark.slow

TOUR = Path(__file__).parents[2] / "examples" / "tour.py"
FAST = {"LUMBUNG_BULK_STARTS_PER_SECOND": "40", "LUMBUNG_SWEEP_INTERVAL_SECONDS": "3"}


def sign_in_and_find_vault(stack):
    token = stack.user_token(*SAMPLE_SIGN_IN)
    [vault] = stack.ok("app", "/v1/vault/list", token=token)["items"]
    with psycopg.connect(make_conninfo(stack["database_url"], dbname="sample_1_0")) as source:
        query = "SELECT available_point FROM users WHERE user_id = %s"
        assert source.execute(query, [vault["user_id"]]).fetchall() == [(Decimal(vault["total"]),)]
    assert stack.balance(token) == 0
    return token, vault


def five_percent(vault):
    return (Decimal(vault["total"]) / 20).quantize(Decimal("1e-8"), ROUND_DOWN)


def take_tour(stack):
    tour = subprocess.run([sys.executable, TOUR, stack.folder], capture_output=True, text=True, timeout=200)
    assert tour.returncode == 0, tour.stderr
    return tour.stdout


def test_the_workflow_pays_the_sample_vault_with_the_sweep_paused(tmp_path):
    with Stack(tmp_path / "data", "--sample", variables=FAST) as stack, stack.temporal() as temporal:
        sweep = temporal.client.get_schedule_handle("sweep-vault")
        temporal.run(sweep.pause())
        eventually(lambda: not temporal.run(sweep.describe()).info.running_actions)
        sweeps = temporal.run(sweep.describe()).info.num_actions
        token, vault = sign_in_and_find_vault(stack)
        workflow_id = f"vault-{vault['vault_id']}"
        assert temporal.status(workflow_id).waiting_for.startswith("release 1, due ")

        # The sample's imported blocks are over a week old at the first tour, which moves the clock 31 days.
        stack.advance(8 * DAY)
        assert stack.sql("SELECT count(*) > 0 FROM user_restrictions WHERE expires_at IS NOT NULL") == [(True,)]
        take_tour(stack)
        assert eventually(lambda: stack.balance(token)) == five_percent(vault)
        take_tour(stack)
        stack.advance(300 * DAY)
        temporal.result(workflow_id)

        assert stack.balance(token) == Decimal(vault["total"])
        assert temporal.run(sweep.describe()).info.num_actions == sweeps
        assert stack.lumbung("verify").returncode == 0


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    """A stack whose first start was killed in the middle of the import."""
    with closing(Stack(tmp_path_factory.mktemp("resumed") / "data", "--sample", variables=FAST)) as stack:
        stack.launch()
        stack.wait_for_output("Generating a 1.0 database")
        with psycopg.connect(stack.config().database_url.get_secret_value(), autocommit=True) as blocker:
            blocker.execute("BEGIN; LOCK vaults IN SHARE MODE")
            waiting = "SELECT FROM pg_locks WHERE relation = 'vaults'::regclass AND NOT granted"
            eventually(lambda: blocker.execute(waiting).rowcount, START_SECONDS_MAX)
            assert not (stack.folder / "stack.json").exists()
            os.kill(json.loads((stack.folder / "processes.json").read_text())["worker"]["pid"], signal.SIGSTOP)
            stack.stop(signal.SIGKILL)
        stack.start()
        yield stack


def test_an_interrupted_first_start_continues_the_import(resumed):
    assert "Generating" not in resumed.output
    assert "Importing" in resumed.output
    assert resumed.lumbung("migrate1to2", "verify").returncode == 0


def test_the_sample_vault_pays_with_its_workflow_terminated(resumed):
    token, vault = sign_in_and_find_vault(resumed)
    workflow_id = f"vault-{vault['vault_id']}"

    def terminate():
        eventually(lambda: temporal.is_running(workflow_id))
        temporal.run(temporal.handle(workflow_id).terminate())

    # Not through the sandbox, whose wake-up would start the workflow again. Only the sweep can notice.
    with resumed.temporal() as temporal, open_runtime(resumed.config(), CATALOG) as runtime:
        terminate()
        runtime.clock.advance(30 * DAY)
        assert eventually(lambda: resumed.balance(token)) == five_percent(vault)
        terminate()
        runtime.clock.advance(300 * DAY)
        eventually(lambda: resumed.balance(token) == Decimal(vault["total"]))
    assert resumed.lumbung("verify").returncode == 0


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_printed_commands_run_as_they_are(resumed):
    commands = [line for line in resumed.output.splitlines() if "curl " in line]
    shell = subprocess.run(["sh", "-ec", "\n".join(commands)], capture_output=True, text=True, check=True)
    vaults, clock, balances = map(json.loads, shell.stdout.splitlines())
    assert clock["now"] >= vaults["items"][0]["opened_at"] + 30 * DAY
    assert "COIN" in [item["currency"] for item in balances["items"]]


def test_the_tour_takes_a_user_from_registration_to_withdrawal(resumed):
    resumed.advance(365 * DAY)

    # The top-up less a transfer of 25, ten days of 0.02% on 300 COIN, and 5% of a vault of 200.
    told = take_tour(resumed)
    assert "Rp 485,600 was paid" in told
    assert "proof shows their 675.6 COIN" in told
    assert re.search(r'in transaction (T\d+)\.\nTheir activity list shows \1: \+25 COIN, "Lunch"', told)
    assert resumed.sql("SELECT status, payout_idr FROM withdrawals") == [("SUCCEEDED", 485_600)]
    assert resumed.lumbung("verify").returncode == 0
