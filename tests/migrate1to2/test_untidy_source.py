"""No account or balance is lost or merged, and each untidy row is in the report or blocks S0 by name."""

from datetime import timedelta
from decimal import Decimal

from lumbung.accounts import users
from lumbung.ledger.books import read_books
from migrate1to2.runs import Chain
from tests.support.legacy import PASSWORD, PASSWORD_HASH, invite_code, listed

A, B, C, D, E, F, G, H = range(1_000_001, 1_000_009)


def test_clashing_and_unusable_identities(legacy, run_import, sql, app, make_user):
    native = make_user()
    sql("INSERT INTO identities VALUES ('taken@example.com', 'EMAIL', %(id)s, true)", id=native.id)
    legacy.add_user(A, email="sari@example.com", mobile="+62 812-3456-7890", created_at="2023-01-01Z")
    legacy.add_user(B, email=" Sari@Example.COM ", mobile="0813 1111 2222", verified_meta=1)
    legacy.add_user(C, email=None, mobile="6281234567890")
    legacy.add_user(D, email="not an address", mobile="12345", password="")
    legacy.add_user(E, email="TAKEN@example.com", mobile="081311112222", created_at="2022-01-01Z")
    legacy.add_user(F, password="5f4dcc3b5aa765d61d8327deb882cf99", verified_meta=1)
    legacy.sql("UPDATE users SET available_point = user_id - 1000000")

    report = run_import(legacy, batch_size=2)

    assert report.run.state == "PASSED"
    assert sql("SELECT user_id, value, verified FROM identities WHERE user_id <= %(id)s ORDER BY 1", id=F) == [
        (A, "+6281234567890", False),  # the older
        (B, "sari@example.com", True),  # the verified one, though younger
        (E, "+6281311112222", False),
        (F, f"{F}@example.com", True),
    ]
    assert sql("SELECT user_id, available FROM user_assets ORDER BY 1") == [(n, n - 1_000_000) for n in range(A, G)]
    assert listed(report, "IDENTITY_CLASH") == [A, B, C, E]
    assert listed(report, "UNUSABLE_EMAIL") == listed(report, "UNUSABLE_MOBILE") == [D]
    assert listed(report, "UNUSABLE_PASSWORD") == [F]
    assert listed(report, "SIGN_IN_BY_ID_ONLY") == [C]
    assert [(note.user_id, note.detail) for note in report.notes if note.reason == "NO_WAY_TO_SIGN_IN"] == [
        (D, "balance 4")
    ]
    assert app.ok("/v1/user/login", target=str(C), password=PASSWORD)["user_id"] == C
    assert app.ok("/v1/user/login", target="0812 3456 7890", password=PASSWORD)["user_id"] == A
    assert app.refused("/v1/user/login", target=str(D), password=PASSWORD)[0] == 401


def test_untidy_balances(legacy, run_import, sql, engine):
    large = "123456789012345678901.12345678"
    for user_id, balance in {A: "-3.5", B: "1.000000001", C: "1e-30", D: "2.500000000000", E: large, F: "0"}.items():
        legacy.add_user(user_id, available_point=balance)

    report = run_import(legacy)

    expected = {B: Decimal("1.00000001"), C: Decimal("0.00000001"), D: Decimal("2.5"), E: Decimal(large)}
    assert dict(sql("SELECT user_id, available FROM user_assets")) == expected
    assert (listed(report, "NEGATIVE_BALANCE"), listed(report, "BALANCE_ROUNDED_UP")) == ([A], [B, C])
    tallies = {tally.name: (tally.source, tally.imported) for tally in report.run.tallies}
    assert tallies["Sum of imported balances"] == ("123456789012345678904.6234568",) * 2
    assert tallies["Negative balances written off"] == ("3.5", None)
    with engine.begin() as conn:
        books = read_books(conn)
    assert (books.shortfall, books.covered) == (sum(expected.values()), False)


def test_untidy_chains(legacy, run_import, sql):
    code = invite_code
    legacy.add_user(A, type=4)
    legacy.add_user(B, inviter_fans=[str(A)])
    legacy.add_user(C, inviter_fans=[code(B).lower(), code(7_777_777), "F2000002", "oops", None, f" {A}"])
    legacy.add_user(D, inviter_fans=[code(B), code(D), code(B), code(A)])
    legacy.add_user(E, inviter_fans=[""], inviter_user_ids=[F])
    legacy.add_user(F, inviter_user_ids=[G])
    legacy.add_user(G, inviter_user_ids=[E])
    legacy.add_user(H, inviter_fans=[code(B), code(A)], inviter_user_ids=[E])

    blocked = run_import(legacy)
    assert (blocked.run.state, listed(blocked, "BOTH_CHAINS")) == ("BLOCKED", [H])
    assert sql("SELECT id FROM users") == []
    report = run_import(legacy, prefer_chain=Chain.INVITER_USER_IDS)

    assert report.run.state == "PASSED"
    chains = {A: [], B: [A], C: [B, A], D: [B, A], E: [F], F: [G], G: [E], H: [E]}
    assert dict(sql("SELECT id, inviter_ids FROM users")) == chains
    assert listed(report, "BAD_INVITE_CODE") == [C, C, C]
    assert listed(report, "UNKNOWN_INVITER") == [C]
    assert listed(report, "CHAIN_CYCLE") == [D]
    assert listed(report, "INVITED_EACH_OTHER") == [E, F, G]
    assert listed(report, "BOTH_CHAINS") == [H]


def test_untidy_kyc(legacy, run_import, sql, admin):
    for user_id in (A, B, C, D, E):
        legacy.add_user(user_id)
    legacy.add_document(1, A, number="3171 0000-0000 0001", created_at="2024-02-01Z", front_url="https://old/1.jpg")
    legacy.add_document(2, B, number="3171000000000001", country="Indonesia", front_url="", back_url="")
    legacy.add_document(3, C, status=2, created_at="2024-03-01Z")
    legacy.add_document(4, C, status=2)
    legacy.add_document(5, C, status=4)
    legacy.add_document(6, D, number=None, id_type=None)
    legacy.add_document(7, E, number="")
    legacy.add_document(8, 7_777_777)

    report = run_import(legacy, batch_size=3)

    assert report.run.state == "PASSED"
    assert sql("SELECT legacy_id, status, front_photo FROM kyc_records ORDER BY 1") == [
        (1, "PENDING", "https://old/1.jpg"),
        (2, "PASSED", None),
        (3, "PENDING", None),
        (6, "PASSED", None),
        (7, "PASSED", None),
    ]
    reasons = ("DOCUMENT_PASSED_TWICE", "KYC_SUPERSEDED", "KYC_NOT_CURRENT", "KYC_WITHOUT_NUMBER", "KYC_WITHOUT_USER")
    assert [listed(report, reason) for reason in reasons] == [[1], [4], [5], [6, 7], [8]]
    [(kyc_id, stored)] = sql("SELECT id, t::text FROM kyc_records t WHERE legacy_id = 1")
    detail = admin.ok("/v1/admin/kyc/detail", kyc_id=kyc_id)
    assert (detail["number"], detail["document_in_use"]) == ("3171000000000001", True)
    assert "3171000000000001" not in stored + report.model_dump_json()


def test_restrictions_admins_levels_and_new_ids(legacy, run_import, sql, runtime, app, admin_api):
    legacy.add_user(A, meta=7, tips_level=1, highest_tips_level=8, pay_password="marker-pay", otp="marker-otp")
    legacy.add_user(B, status=2, available_point=5)
    legacy.add_user(C, status=2, tips_level=0)
    legacy.add_user(D, terminated_at="2024-05-01Z")
    legacy.add_user(E, terminated_at="2024-05-01Z", available_point=9)
    legacy.add_user(F, type=6, email="Boss@example.com")
    legacy.add_user(123_456_789, created_at="infinity")

    report = run_import(legacy)

    ends = runtime.clock.now() + timedelta(days=30)
    assert sql("SELECT user_id, kind, expires_at FROM user_restrictions ORDER BY 1, 2") == [
        (A, "NO_INVITING", None),
        (A, "NO_TOPUP", None),
        (A, "NO_WITHDRAWAL", ends),
        (B, "DISABLED", ends),
        (C, "DISABLED", None),
    ]
    assert sql(
        "SELECT id, status, password_hash FROM users WHERE id IN (%(d)s, %(e)s, %(f)s) ORDER BY 1", d=D, e=E, f=F
    ) == [
        (D, "CLOSED", None),
        (E, "ACTIVE", PASSWORD_HASH),
    ]
    reasons = ("TERMINATED", "TERMINATED_WITH_BALANCE", "ADMIN_ROW")
    assert [listed(report, reason) for reason in reasons] == [[D], [E], [F]]
    token = app.ok("/v1/user/login", target=str(A), password=PASSWORD)["access_token"]
    profile = app.with_token(token).ok("/v1/user/profile")
    assert (profile["legacy_level"], profile["legacy_highest_level"], profile["otp_bound"]) == (2, 7, False)
    token = admin_api.ok("/v1/admin/auth/login", username="boss@example.com", password=PASSWORD)["access_token"]
    assert admin_api.with_token(token).refused("/v1/admin/treasury/coverage") == (403, "FORBIDDEN")
    with runtime.engine.begin() as conn:
        assert users.create_user(conn, runtime.clock, password_hash=None).id > 123_456_789


def test_s0_names_everything_that_blocks_and_writes_nothing(legacy, run_import, sql, make_user):
    native = make_user()
    legacy.add_user(A, available_point="NaN")
    legacy.add_user(B, frozen_point="0.5")
    legacy.add_user(C, type=6, available_point=1)
    legacy.add_user(D, available_point="1e22")
    legacy.add_user(E, available_point="Infinity")
    legacy.add_user(0)
    legacy.add_user(native.id)
    for holding_id, status in enumerate((1, 2, 3, 4), 1):
        legacy.insert("tips_ledgers", id=holding_id, user_id=A, total_amount=10, status=status)
    legacy.insert("wealth_param", coin_idr=500)  # a second row

    report = run_import(legacy)

    assert report.run.state == "BLOCKED"
    assert {case.reason: listed(report, case.reason) for case in report.cases} == {
        "BALANCE_NOT_A_NUMBER": [A, E],
        "FROZEN_BALANCE": [B],
        "ADMIN_BALANCE": [C],
        "BALANCE_TOO_LARGE": [D],
        "UNUSABLE_USER_ID": [0],
        "USER_ID_TAKEN": [native.id],
        "LIVE_HOLDING": [1, 2],
        "COIN_RATE_UNKNOWN": [None],
    }
    assert sql("SELECT id FROM users") == [(native.id,)]
