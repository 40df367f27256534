"""What 1.0's staff left on accounts: their blocks and their notes."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

from migrate1to2 import blocks
from migrate1to2.runs import Mode
from tests.support.legacy import listed, mapping

BLOCKED, DISABLED, LIFTED, REWORDED, EMPTY, NO_INVITING, ADMIN = range(1000001, 1000008)
DAY = timedelta(days=1)
RENEW = "/v1/admin/import/renew-blocks"


def task_on_blocks(report):
    return next(task for task in report.checklist if "blocks" in task.task)


def test_two_admins_renew_the_imported_blocks_together(legacy, run_import, sql, clock, admin, make_admin, approve):
    for user_id in (BLOCKED, LIFTED, REWORDED):
        legacy.add_user(user_id, meta=4, available_point=10)
    legacy.add_user(DISABLED, status=2, available_point=10)
    legacy.add_user(EMPTY, status=2)
    legacy.add_user(NO_INVITING, meta=1, available_point=10)
    forecast = task_on_blocks(run_import(legacy, mode=Mode.REHEARSAL))
    assert admin.refused(RENEW, reason="Too early") == (409, "NOTHING_TO_APPROVE")

    final = run_import(legacy)

    lapse, task = final.run.started_at + 30 * DAY, task_on_blocks(final)
    assert f"4. After a final run on {clock.today()} they lapse on {clock.today() + 30 * DAY}," in task.task
    assert task.items == forecast.items
    assert task.items[:2] == [f"user {BLOCKED}: NO_WITHDRAWAL", f"user {DISABLED}: DISABLED"]
    assert make_admin("IMPORT_MANAGE").refused(RENEW, reason="Why not") == (403, "FORBIDDEN")
    assert make_admin(scope=SimpleNamespace(id=NO_INVITING)).refused(RENEW, reason="Not mine") == (
        409,
        "NOTHING_TO_APPROVE",
    )

    clock.advance(20 * DAY.total_seconds())
    requests = [admin.ok(RENEW, reason="The cases are still open") for _ in range(2)]
    whose = {"kind": "NO_WITHDRAWAL", "reason": blocks.NOTE}
    admin.ok("/v1/admin/user/lift-restriction", user_id=LIFTED, **whose)
    admin.ok("/v1/admin/user/restrict", user_id=REWORDED, reason_code="CARRIED_OVER", **whose)
    assert admin.refused("/v1/admin/approval/approve", **requests[0]) == (403, "SELF_APPROVAL")
    with ThreadPoolExecutor() as threads:
        outcomes = {approval["outcome"].partition(".")[0] for approval in threads.map(approve, requests * 2)}

    assert outcomes == {"Renewed: 2 blocks", "Renewed: 0 blocks"}
    days = """SELECT user_id, round(extract(epoch FROM expires_at - %(lapse)s) / 86400) FROM user_restrictions
              WHERE lifted_at IS NULL AND kind <> 'NO_INVITING' ORDER BY 1"""
    assert sql(days, lapse=lapse) == [(BLOCKED, 20), (DISABLED, 20), (REWORDED, 0), (EMPTY, None)]
    # The time for which the imported block stood still counts as held.
    stood = "SELECT since, date_trunc('day', until - since) FROM held_changes WHERE user_id = %(id)s AND since NOTNULL"
    assert sql(stood, id=BLOCKED) == [(final.run.started_at, 20 * DAY)]
    events = admin.ok("/v1/admin/user/restrictions", user_id=DISABLED)["events"]
    assert [(each["step"], each["note"]) for each in events] == [
        ("RENEWED", "The cases are still open"),
        ("SET", blocks.NOTE),
    ]

    # As with one block: a disabling that has lapsed is not brought back, and a withdrawal block is.
    late = admin.ok(RENEW, reason="Once more")
    clock.advance(31 * DAY.total_seconds())
    assert approve(late)["outcome"].startswith("Renewed: 1 block.")
    assert [block["user_id"] for block in admin.ok("/v1/admin/import/blocks")["items"]] == [BLOCKED]


def test_staff_notes_come_across_as_1_0_last_had_them(legacy, run_import, sql, admin):
    legacy.sql("ALTER TABLE users RENAME comment TO memo; ALTER TABLE verifications ADD remark text")
    named = mapping('tables.users.columns.comment = "memo"\ntables.verifications.columns.comment = "remark"')
    legacy.add_user(BLOCKED, memo="Called once")
    legacy.add_user(DISABLED, memo=" \t\n")
    legacy.add_user(LIFTED, memo="A mistake")
    legacy.add_user(ADMIN, type=6, memo="Night shift")
    legacy.add_document(1, BLOCKED, remark="<b>Glare</b>\t\\N")
    legacy.add_document(2, BLOCKED, status=4, remark="Not her photo")
    assert run_import(legacy, mapping=named, mode=Mode.REHEARSAL).run.state == "PASSED"
    legacy.sql(f"UPDATE users SET memo = CASE user_id WHEN {BLOCKED} THEN 'Twice' END WHERE memo ~ 'once|mistake'")

    run_import(legacy, mapping=named, stop_after="S7")
    sql("UPDATE staff_notes SET text = 'Altered'")
    failed = run_import(legacy, mapping=named)
    final = run_import(legacy, mapping=named)

    assert (listed(failed, "DIFFERS"), final.run.state) == ([BLOCKED, 1], "PASSED")
    assert (listed(final, "NOTE_WITHOUT_RECORD"), listed(final, "NOTE_ON_ADMIN")) == ([2], [ADMIN])
    (on_user,) = admin.ok("/v1/admin/user/notes", user_id=BLOCKED)["items"]
    assert (on_user["text"], on_user["author"], on_user["created_at"]) == ("Twice", None, 1704067200)
    on_records = "SELECT legacy_id, text FROM staff_notes LEFT JOIN kyc_records kyc ON kyc.id = kyc_id ORDER BY 1"
    assert sql(on_records) == [(1, "<b>Glare</b>\t\\N"), (None, "Twice")]
