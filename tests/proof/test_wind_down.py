import csv
from decimal import Decimal

from lumbung.proof import wind_down
from lumbung.proof.building import publish_now
from tests.support.messages import new_number
from tests.support.people import new_key
from tests.support.waiting import DAY

DOWNLOAD = "/v1/admin/wind-down/download"


def test_two_admins_get_who_is_owed_what_and_where_to_pay(
    runtime, clock, sql, sandbox, make_admin, make_user, register, pass_kyc, bind_totp, top_up, step, crowd, visitor
):
    paid, saved, unknown = register(number := new_number()), make_user(), make_user()
    pass_kyc(paid)
    top_up(paid, 500_000), top_up(unknown, 50_000, amount=3000)
    disputed_no = top_up(saved, 20_000)
    sql(
        f"SET LOCAL session_replication_role = replica; UPDATE payments SET user_id = NULL WHERE user_id = {unknown.id}"
    )
    code, name = bind_totp(paid), sql("SELECT trim(first_name || ' ' || last_name) FROM kyc_records")[0][0]
    account = {"channel_code": "ID_BCA", "account_number": "0071234567890123456", "account_name": name}
    order = paid.ok("/v1/asset/withdraw", request_id=new_key(), amount="100", otp=code(), **account)
    step(order["order_no"]), step(order["order_no"])
    other = {"channel_code": "OVO", "account_number": "0812 3456 7890", "account_name": "=HYPERLINK(1)"}
    paid.ok("/v1/asset/payout-account-save", request_id=new_key(), otp=code(), **other)
    saved.ok("/v1/asset/payout-account-save", request_id=new_key(), otp=bind_totp(saved)(), **other)
    sandbox.ok("/dispute", order_no=disputed_no)
    step(disputed_no)
    publish_now(runtime)
    paid.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=saved.id, amount="1.5", otp=code())

    asker, approver, third = make_admin(), make_admin(), make_admin()
    asker.ok("/v1/admin/user/restrict", user_id=saved.id, kind="NO_WITHDRAWAL", reason="A dispute")
    assert make_admin("TREASURY_READ").refused("/v1/admin/wind-down/request", reason="x") == (403, "FORBIDDEN")
    asked = asker.ok("/v1/admin/wind-down/request", reason="Closing")
    assert asker.refused(DOWNLOAD, **asked) == (403, "WIND_DOWN_NOT_APPROVED")
    assert asker.refused("/v1/admin/approval/approve", **asked)[1] == "SELF_APPROVAL"
    publish_now(runtime)
    approver.ok("/v1/admin/approval/approve", **asked)
    assert third.refused(DOWNLOAD, **asked) == (403, "WIND_DOWN_NOT_APPROVED")

    reply = asker.post(DOWNLOAD, **asked)
    assert reply.headers["transfer-encoding"] == "chunked"
    assert "snapshot-1.csv" in reply.headers["content-disposition"]
    header, *rows = csv.reader(reply.content.decode("utf-8-sig").splitlines())
    assert tuple(header) == wind_down.COLUMNS
    assert {row[0]: "|".join(row[1:]) for row in rows} == {
        str(paid.id): f"{name}|'{number}||400|400000|PAID_BEFORE|ID_BCA|{name}|'0071234567890123456|398.5|0|0|",
        str(saved.id): "|||20|20000|SAVED|ID_OVO|'=HYPERLINK(1)|'081234567890|21.5|20|20|NO_WITHDRAWAL",
        "": "Payments with no known holder|||3|3000|||||3|0|0|",
    }
    assert sum(Decimal(row[4]) for row in rows) == Decimal(asker.ok("/v1/admin/snapshot/list")["items"][1]["owed"])

    console = visitor(approver)
    (link,) = (link for link in console.open("wind-down/list").links if "wind-down/download" in link)
    assert console.get(link).content == reply.content
    logged = asker.ok("/v1/admin/audit/list", action="proof.wind_down.download")["items"]
    assert [entry["admin_id"] for entry in logged] == [approver.id, asker.id]
    clock.advance(DAY)
    assert asker.refused(DOWNLOAD, **asked) == (403, "WIND_DOWN_NOT_APPROVED")
