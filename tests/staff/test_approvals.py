"""A request says what it will do and to whom, and the audit log has it under that subject, with both admins."""

import pytest

from tests.support.legacy import PLAN
from tests.support.people import new_key

PASSWORD = "a long enough password"


@pytest.fixture
def decide(admin, make_admin):
    """Asks, approves, and checks the log. Returns the approval."""
    second = make_admin()

    def run(route, **fields):
        asked = {"approval_id": admin.ok(f"/v1/admin/{route}", **fields)["approval_id"]}
        approval = second.ok("/v1/admin/approval/approve", **asked)
        for subject in (approval["subject"], f"approval:{asked['approval_id']}"):
            found = admin.ok("/v1/admin/audit/list", subject=subject)["items"]
            approved, requested = (entry for entry in found if entry["approval_id"] == asked["approval_id"])
            assert (requested["admin_id"], requested["decided_by"]) == (admin.id, None)
            assert [approved[name] for name in ("requested_by", "decided_by")] == [admin.id, second.id]
            for name in ("subject", "summary", "effects", "outcome"):
                assert approved[name] == approval[name]
        return approval

    return run


def said(approval):
    return [approval["subject"], approval["summary"], *approval["effects"]]


def test_roles_and_admins(decide, admin, make_user):
    agent = make_user(user_type="AGENT")
    agent.ok("/v1/user/update-profile", nickname='Siti” and "all')
    decide("role/save", name="support", permissions=["USER_READ", "KYC_REVIEW"])
    made = decide("staff/create", username="dewi", password=PASSWORD, roles=["SUPPORT"])
    dewi = {"admin_id": int(made["subject"].removeprefix("admin:"))}

    assert said(decide("role/save", name="support", permissions=["USER_READ", "AUDIT_READ"])) == [
        "role:SUPPORT",
        "Change the role SUPPORT",
        "It gains: audit read.",
        "It loses: KYC review.",
        "Its permissions are then: user read, audit read.",
        "This applies at once to dewi.",
    ]
    assert said(decide("staff/set-access", **dewi, roles=["SUPPORT"], scope_user_id=agent.id))[1:] == [
        "Change the access of dewi",
        "Their roles are then: SUPPORT.",
        "Their permissions are then: user read.",
        f"These reach only the users below user {agent.id} “Siti and all”.",
    ]
    assert "locked out already" in decide("staff/reset", **dewi, reason="Lost", password=PASSWORD)["effects"][0]
    totals = [admin.ok("/v1/admin/audit/list", subject=text)["total"] for text in ("role", "support", "Dewi", "role:X")]
    assert totals == [4, 4, 8, 0]


def test_the_log_has_what_an_approval_replaced_and_not_what_its_request_saw(admin, approve):
    for asked in [
        admin.ok("/v1/admin/role/save", name="A", permissions=[held]) for held in ("USER_READ", "AUDIT_READ")
    ]:
        approve(asked)

    last = admin.ok("/v1/admin/audit/list", subject="role:A")["items"][0]
    assert (last["before"], last["after"]) == ({"permissions": ["USER_READ"]}, {"permissions": ["AUDIT_READ"]})


def test_a_setting_says_what_waits_for_notice(decide):
    approval = decide("setting/save", key="payments.withdrawal", version=0, value={"review_above": "500"})

    assert said(approval)[:2] == ["setting:payments.withdrawal", "Change the setting payments.withdrawal: review above"]
    assert approval["effects"][0].startswith("Worse for holders: review above.")
    assert "is announced" in approval["outcome"]


def test_each_treasury_order_foretells_the_books(decide, make_user, books, sql):
    user = make_user(5000)
    holder = {"user_id": user.id, "reason": "Sorry"}
    names = {"provider": "Cash booked at the provider", "bank": "Cash booked at the bank"}
    names |= {"reserve": "The operator's reserve", "shortfall": "The shortfall"}

    def order(route, **fields):
        before, approval, after = books(), decide(f"treasury/{route}", request_id=new_key(), **fields), books()
        moved = {
            f"{name} goes from {getattr(before, field):,.2f} to {getattr(after, field):,.2f} COIN."
            for field, name in names.items()
            if getattr(before, field) != getattr(after, field)
        }
        assert {effect for effect in approval["effects"] if " goes from " in effect} == moved, route
        return said(approval)[:2]

    def undo_last():
        return order("reverse", entry_id=sql("SELECT max(id) FROM asset_ledgers")[0][0], reason="A slip")[1]

    funded = order("fund", amount="1500.5", reference="TRF-1")
    assert funded == ["treasury", "Record Rp 1,500,500 (1,500.50 COIN) paid into the provider account"]
    credited = order("goodwill", amount="20", **holder)
    assert credited == [f"user:{user.id}", f"Credit user {user.id} with 20.00 COIN from the reserve"]
    order("grant-vault", amount="100", plan=PLAN, **holder)
    order("grant-consume", amount="7", **holder)
    order("draw", amount="30", reference="TRF-2")
    order("move", amount="200", reference="TRF-3", from_account="PROVIDER", to_account="BANK")
    assert undo_last().endswith("cash move of 200.00 COIN")
    order("loss", amount="2000", account="PROVIDER", reason="Theft")
    order("fund", amount="900", reference="TRF-4")
    undo_last()


def test_what_concerns_holders_names_them_and_says_what_is_not_done_at_once(decide, make_user, open_vault):
    user = make_user()
    user.ok("/v1/user/update-profile", nickname="Budi")
    holder, name = {"user_id": user.id, "reason": "A dispute"}, f"user {user.id} “Budi”"
    open_vault(user, "1200"), open_vault(make_user(), "300.5")

    attached = decide("user/attach-identity", **holder, target="budi@example.com")
    renewed = decide("user/renew-restriction", **holder, kind="NO_WITHDRAWAL")
    released = decide("vault/release-all", request_id=new_key(), all=True, reason="Agreed")

    assert said(attached)[:2] == [f"user:{user.id}", f"Attach budi@example.com to {name}"]
    assert attached["outcome"].startswith("Nothing is attached for 72 hours")
    assert renewed["summary"] == f"Renew the withdrawal block of {name}, for 30 days from approval"
    assert released["effects"][0] == "They belong to 2 holders, and have 1,500.50 COIN left to release."
    assert released["outcome"].startswith("It is being applied to 2 vaults.")
