import pytest

from migrate1to2.errors import InvalidMapping, InvalidSource
from migrate1to2.mapping.file import read_mapping
from tests.support.legacy import mapping


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("leave: [coupons]", "not TOML: .*line 1"),
        ("a = " + "[" * 60_000, "not TOML"),
        ("#" * 1_000_001, "over 1000000 bytes"),
        ("leve = []", r"leve is not a key \(did you mean leave\?\)"),
        ("[tables.users]\nleave = []", r"tables.users: leave belongs above the first \[section\]"),
        ("[tables.users.codes.status]\nleave = []", r"codes.status.leave"),
        ("[tables.user]", r"did you mean users\?"),
        ("tables.users.colums.email = 'mail'", r"did you mean columns\?"),
        ("tables.users.columns.emial = 'mail'", r"did you mean email\?"),
        ("tables.users.columns.available_point = false", "cannot do without this column"),
        ("tables.users.codes.status = {0 = 'activ'}", r"codes.status \(did you mean active\?\)"),
        ("tables.users.codes.status = {0 = '?'}", r"Choose from \['active', 'disabled'\]"),
        ("tables.users.codes.meta = {3 = 'no_topup'}", "3 is not a single bit"),
        ("skip = ['users']", "users is not a part to skip"),
        ("confirm = ['everything']", "everything is not an outcome"),
        ("add_to_balance = ['available_point']", "twice"),
        ("tables.users.columns.available_point = 'user_id'", "user_id holds balances, and would be read twice"),
        ("coin_idr = 15.000", "Write 15000 or 15.0000"),
        ("coin_idr = 0", "coin_idr: .*greater than 0"),
        ("coin_idr = nan", "coin_idr"),
        ("time_zone = 'WIB'", "time_zone: invalid timezone: WIB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(tmp_path, content, cause):
    (tmp_path / "mapping.toml").write_text(content)
    with pytest.raises(InvalidMapping, match=cause):
        read_mapping(tmp_path / "mapping.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    text = "# Kupon — sudah habis\ncoin_idr = 0.1\nleave = ['coupons']\n"
    (tmp_path / "mapping.toml").write_text(text, encoding, newline="\r\n")
    assert read_mapping(tmp_path / "mapping.toml") == mapping(text)


def test_what_is_left_behind_must_exist_and_be_unread(legacy, run_import):
    legacy.sql("ALTER TABLE users ADD bonus_point int")
    with pytest.raises(InvalidSource, match=r"did you mean users.bonus_point\?.*leave users.frozen_point, since"):
        run_import(legacy, mapping=mapping("leave = ['users.bonus_pont', 'users.frozen_point']"))
