from decimal import Decimal

from migrate1to2.sample import SAMPLE_SIGN_IN


def test_the_sample_imports_and_its_user_signs_in_with_the_old_password(sample, run_import, app):
    report = run_import(sample, batch_size=25)

    assert (report.run.state, report.run.error) == ("PASSED", None), report.notes[:5]
    target, password = SAMPLE_SIGN_IN
    user = app.with_token(app.ok("/v1/user/login", target=target, password=password)["access_token"])
    coin = next(item for item in user.ok("/v1/asset/balances")["items"] if item["currency"] == "COIN")
    assert Decimal(coin["available"]) == Decimal("1250.5")
    assert {case.reason for case in report.cases} >= {
        "IDENTITY_CLASH",
        "UNUSABLE_MOBILE",
        "NO_WAY_TO_SIGN_IN",
        "NEGATIVE_BALANCE",
        "BALANCE_ROUNDED_UP",
        "UNKNOWN_INVITER",
        "BAD_INVITE_CODE",
        "CHAIN_CYCLE",
        "DOCUMENT_PASSED_TWICE",
    }
