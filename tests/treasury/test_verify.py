import pytest

from lumbung.treasury import seal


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
    assert "5 is missing" in lumbung_command("verify").stdout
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
