from datetime import timedelta

import pytest

from lumbung.core import db
from lumbung.core.findings import THE_START, Incremental, Since
from lumbung.ledger.books import advance_checkpoint, balances_through
from lumbung.treasury import seal
from lumbung.treasury.book_checks import service as book_checks
from tests.support.waiting import DAY


@pytest.fixture
def tamper(sql):
    """As a superuser who switches the triggers off."""
    return lambda statement: sql(f"SET LOCAL session_replication_role = replica; {statement}")


@pytest.fixture
def sealed(make_user, lumbung_command, monkeypatch, sandbox):
    """Seven entries in three blocks. Returns the first user and the head."""
    monkeypatch.setattr(seal, "BLOCK_ENTRIES_MAX", 3)
    monkeypatch.setattr(seal, "BLOCKS_PER_CALL_MAX", 2)
    user, friend = make_user(100), make_user()
    sandbox.ok("/deposit", amount_idr=100_000)
    for key in "abc":
        user.ok("/v1/asset/transfer", request_id=key, to_user_id=friend.id, amount="1")
    return user, lumbung_command("seal").stdout.strip()


def test_sound_books_hold_their_head_as_they_grow(sealed, lumbung_command, make_user, sandbox):
    _, head = sealed
    make_user(5)
    assert lumbung_command("verify", "--books-only").exit_code == 0
    assert "5.00 COIN is missing" in lumbung_command("verify").stdout
    sandbox.ok("/deposit", amount_idr=5_000)
    result = lumbung_command("verify", "--head", head)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "The books hold.")
    assert head.startswith("7:")
    assert lumbung_command("verify", "--head", "7").exit_code == 2


@pytest.mark.breaks_books
@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE user_assets SET available = available + 1 WHERE user_id = {user}", "wallet {user} COIN: available"),
        ("UPDATE asset_ledgers SET reference = 'other' WHERE id = 5", "entry 5: was edited after it was sealed"),
        ("UPDATE asset_ledgers SET created_at = created_at + '1 us' WHERE id = 1", "entry 1: was edited"),
        ("DELETE FROM asset_ledgers WHERE id = 4", "entry 4: was removed after it was sealed"),
        ("DELETE FROM asset_ledgers WHERE id = 7", "entry 7: was removed after it was sealed"),
        ("DELETE FROM ledger_seals WHERE through_id = 3", "seal 6: does not follow"),
    ],
)
def test_verify_names_what_was_tampered_with(sealed, tamper, lumbung_command, statement, named):
    user, _ = sealed
    tamper(statement.format(user=user.id))
    result = lumbung_command("verify")
    assert result.exit_code == 1
    assert named.format(user=user.id) in result.stdout


def test_only_the_kept_head_shows_a_chain_made_anew(sealed, tamper, lumbung_command):
    _, head = sealed
    tamper("UPDATE asset_ledgers SET reference = 'other' WHERE id = 5; DELETE FROM ledger_seals")
    assert lumbung_command("verify").exit_code == 0
    result = lumbung_command("verify", "--head", head)
    assert (result.exit_code, "seal 7: is not the head that was kept" in result.stdout) == (1, True)


@pytest.fixture
def next_night(runtime, clock):
    """Runs the nightly check's steps over the books, and returns the subjects of its findings."""

    def run():
        clock.advance(DAY)
        with runtime.engine.begin() as conn:
            book_checks.request_if_due(conn, clock)
            check_id = db.scalar(conn, "SELECT max(id) FROM book_checks")
        seal.seal_all(runtime.engine, clock)
        for name in runtime.catalog.checks:
            book_checks.run_one(runtime, check_id, name)
        with runtime.engine.begin() as conn:
            results = book_checks.conclude(conn, runtime, check_id).results
        return {finding.subject for findings in results.values() for finding in findings}

    return run


@pytest.mark.breaks_books
def test_a_night_reads_what_is_new_and_a_stretch_of_the_rest(sealed, next_night, tamper, lumbung_command, monkeypatch):
    monkeypatch.setattr(seal, "REREAD_ENTRIES", 3)
    assert next_night() == set()
    tamper("UPDATE asset_ledgers SET reference = reference || '!' WHERE id = 5")
    assert [next_night() for _ in range(4)] == [set(), set(), {"entry 5"}, {"entry 5"}]

    tamper("UPDATE asset_ledgers SET reference = rtrim(reference, '!')")
    assert next_night() == set()
    tamper("UPDATE asset_ledgers SET reference = 'other' WHERE id = 7")
    assert next_night() == set()
    assert "entry 7: was edited" in lumbung_command("verify").stdout
    assert [next_night() for _ in range(2)] == [{"entry 7"}] * 2


@pytest.mark.breaks_books
def test_a_night_finds_drift_in_old_rows_and_new_entries(
    sealed, make_user, make_product, fund_reserve, next_night, tamper, sql, engine
):
    (user, _), dormant = sealed, make_user(50)
    fund_reserve(1000)
    saver = make_user(500)
    holding_id = saver.ok("/v1/holding/buy", request_id="h", product_id=make_product(), shares=1)["holding_id"]
    faults = {
        f"wallet {dormant.id} COIN": f"user_assets SET available = available + {{}} WHERE user_id = {dormant.id}",
        "account WALLETS COIN": "ledger_checkpoint SET balance = balance + {} WHERE account = 'WALLETS'",
        f"holding {holding_id}": "holdings SET total_yield = total_yield + {}",
        "entry {last}": """asset_ledgers SET available_before = available_before + {0},
                           available_after = available_after + {0} WHERE id = (SELECT max(id) FROM asset_ledgers)""",
    }
    for number, (subject, fault) in enumerate(faults.items()):
        assert next_night() == set()
        with engine.begin() as conn:
            advance_checkpoint(conn)
        saver.ok("/v1/asset/transfer", request_id=f"{number}", to_user_id=user.id, amount="1")
        ((last,),) = sql("SELECT max(id) FROM asset_ledgers")
        tamper(f"UPDATE {fault.format(1)}")
        assert subject.format(last=last) in next_night()
        assert sql("SELECT follows_id = id - 1 FROM book_checks ORDER BY id DESC LIMIT 1") == [(True,)]
        tamper(f"UPDATE {fault.format(-1)}")


def test_sound_books_pass_wherever_the_last_check_left_off(business, runtime, engine, clock):
    checks = [check for check in runtime.catalog.checks.values() if isinstance(check, Incremental)]
    with engine.begin() as conn:
        entry_ids = db.column(conn, "SELECT id FROM asset_ledgers ORDER BY id")
        for after_id in [*entry_ids[::4], entry_ids[-1]]:
            since = Since(after_id, clock.now() + timedelta(days=1), balances_through(conn, THE_START, after_id))
            assert [finding for check in checks for finding in check(conn, since)] == []
