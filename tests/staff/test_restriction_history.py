from datetime import timedelta

from lumbung.staff import audit
from tests.support.waiting import DAY

USER = "/v1/admin/user"


def test_the_history_has_every_step_from_the_import_on(make_user, make_admin, clock, sql):
    user, first, second = make_user(100), make_admin(), make_admin()
    start = clock.now().replace(microsecond=0)
    block = {"user_id": user.id, "kind": "NO_WITHDRAWAL"}
    sql(
        """INSERT INTO user_restrictions (user_id, kind, reason, reason_code, set_at, expires_at)
           VALUES (%(id)s, 'NO_WITHDRAWAL', 'Dari 1.0', 'CARRIED_OVER', %(start)s, %(end)s)""",
        id=user.id,
        start=start,
        end=start + timedelta(30),
    )

    def day(moment):
        return moment and round((moment - start.timestamp()) / DAY)

    def read():
        shown = first.ok(f"{USER}/restrictions", user_id=user.id)
        steps = [
            (day(each["at"]), each["step"], each["admin"], each["decided_by"], each["note"], day(each["expires_at"]))
            for each in reversed(shown["events"])
        ]
        return steps, (day(shown["latest_end"]), day(shown["needs_renewal_until"])), len(shown["pending_renewals"])

    carried = [(0, "SET", None, None, "Dari 1.0", 30), (30, "LAPSED", None, None, None, None)]
    assert read() == (carried[:1], (30, None), 0)
    clock.advance(31 * DAY)
    refused = first.ok(f"{USER}/renew-restriction", **block, reason="Tanpa surat")
    assert read() == (carried, (None, 60), 1)

    second.ok("/v1/admin/approval/reject", **refused, reason="Minta suratnya")
    hold = first.ok(f"{USER}/renew-restriction", **block, reason="Ada surat", reference="LP/B/12/2026")
    second.ok("/v1/admin/approval/approve", **hold)
    first.ok(f"{USER}/restrict", **block, reason="Cukup seminggu", expires_at=int(start.timestamp()) + 38 * DAY)
    second.ok(f"{USER}/lift-restriction", **block, reason="Selesai")

    one, two = first.username, second.username
    assert read()[0] == [
        *carried,
        (31, "RENEWAL_REJECTED", one, two, "Minta suratnya", None),
        (31, "RENEWED", one, two, "Ada surat", 61),
        (31, "CHANGED", one, None, "Cukup seminggu", 38),
        (31, "LIFTED", two, None, "Selesai", None),
    ]
    events = first.ok(f"{USER}/restrictions", user_id=user.id)["events"]
    assert [each["legal_reference"] for each in events[1:3]] == ["LP/B/12/2026"] * 2


def test_entries_that_the_first_release_logged_are_read(make_user, admin, clock, engine):
    user, now = make_user(), int(clock.now().timestamp())
    logged = {"kind": "NO_TOPUP", "reason": "Kartu curian", "set_at": now, "expires_at": None}
    with engine.begin() as conn:
        for action, change in (("user.restrict", {"after": logged}), ("user.lift_restriction", {"before": logged})):
            audit.record(conn, clock, admin.id, action, f"user:{user.id}", user_id=user.id, reason="Beres", **change)

    events = admin.ok(f"{USER}/restrictions", user_id=user.id)["events"]
    assert [(each["step"], each["note"]) for each in events] == [("LIFTED", "Beres"), ("SET", "Kartu curian")]
