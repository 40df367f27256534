import csv
import re
from io import BytesIO
from zipfile import ZipFile

from cli.catalog import CATALOG
from tests.support.http import outcome
from tests.support.messages import PASSWORD
from tests.support.people import new_key

EXPORT = "/v1/user/export"

SECRETS = "known_devices user_totp push_tokens kyc_photos migration_documents"
STAFFS_OWN = "approvals audit_log staff_notes treasury_operations migration_notes repair_differences"
DERIVED = """active_value_log announcements_read daily_outgoing drama_views gifts_shown growth_facts held_changes
             held_clocks holder_figures point_balances probation_debits vip_members"""


def test_an_export_has_the_holders_records_and_nobody_elses(business, make_user, sql):
    user = business.inside
    make_user(1).ok("/v1/asset/transfer", request_id=new_key(), to_user_id=user.id, amount="1", note="=1+1")
    assert user.refused(EXPORT, password="not the password") == (403, "WRONG_PASSWORD")

    with ZipFile(BytesIO(user.post(EXPORT, password=PASSWORD).content)) as archive:
        texts = {name.removesuffix(".csv"): archive.read(name).decode("utf-8-sig") for name in archive.namelist()}
    files = {name: list(csv.DictReader(text.splitlines())) for name, text in texts.items()}

    assert [row["value"] for row in files["identities"]] == [f"'{user.target}"]  # not a formula
    assert (files["account"][0]["nickname"], files["activity"][0]["note"]) == ("Lumbung Padi", "'=1+1")
    assert [(len(files["entries"]),)] == sql("SELECT count(*) FROM asset_ledgers WHERE user_id = %(id)s", id=user.id)
    assert [len(files[name]) for name in ("kyc", "withdrawals", "holdings", "vaults", "comments")] == [1, 2, 1, 1, 0]
    for private in (business.outside.target, "$argon2", "A dispute about a top-up"):
        assert private not in "".join(texts.values())
    assert [outcome(user.post(EXPORT, password=PASSWORD))[0] for _ in range(3)] == [200, 200, 429]


def test_every_table_about_a_user_is_exported_or_knowingly_left_out(sql):
    found = sql(
        """SELECT relname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
           WHERE attname = 'user_id' AND relkind IN ('r', 'p') AND NOT relispartition"""
    )
    exported = re.findall(r"FROM (\w+)", " ".join(CATALOG.personal_data.values()))
    left_out = f"{SECRETS} {STAFFS_OWN} {DERIVED}".split()
    assert {table for (table,) in found} - {*exported, *left_out} == set(), "Add it to a feature's personal_data."
