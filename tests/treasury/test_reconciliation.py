from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from tests.support.http import outcome
from tests.support.people import new_key

HEADER = "date,description,reference,amount\n"


class Desk:
    """One uploaded statement."""

    def __init__(self, admin, approve, reply):
        assert reply.status_code == 200, reply.text
        self.admin, self.approve, self.id = admin, approve, reply.json()["statement_id"]

    def ask(self, verb, **fields):
        return self.admin.post(f"/v1/admin/statement/{verb}", statement_id=self.id, **fields)

    def differences(self):
        return self.ask("differences").json()["items"]

    def outcomes(self):
        return [line["outcome"] for line in self.ask("lines").json()["items"]]

    def request(self, remedy, **fields):
        reply = self.ask("resolve", request_id=new_key(), remedy=remedy, **fields)
        assert reply.status_code == 200, reply.text
        return [{"approval_id": each} for each in reply.json()["approval_ids"]]

    def resolve(self, remedy, **fields):
        for each in self.request(remedy, **fields):
            self.approve(each)


@pytest.fixture
def on(clock):
    def move_to(month, day):
        clock.moment = datetime(2026, month, day, 10, tzinfo=clock.zone)

    move_to(3, 2)
    return move_to


@pytest.fixture
def desk(admin, approve, upload):
    def open_desk(lines, month=3, account="BANK", **options):
        period = {"since": f"2026-{month:02}-01", "until": f"2026-{month:02}-{30 if month == 4 else 31}"}
        return Desk(admin, approve, upload(HEADER + lines, account, **period | options))

    return open_desk


def test_each_kind_of_difference_is_resolved_and_stays_so(on, fund, operate, desk, books, admin):
    fund(2500, account="BANK", reference="TRF-001")
    fund(900, account="BANK", reference="TRF-002")
    fund(900, account="PROVIDER")
    fund(70, account="BANK", reference="NEVER-CAME")
    operate("draw", amount="40", account="BANK", reference="NEVER-LEFT")
    on(5, 20)  # too late for anything to pair by itself
    lines = """2026-03-02,Modal,TRF-001,2450000
2026-03-03,Modal,TRF-002,893500
2026-03-10,Bunga,,1250.50
2026-03-11,Adm,,-30000
2026-03-11,Adm,,-30000
2026-03-12,Prive,,-100000
2026-03-13,Dari Xendit,,200000
2026-03-14,Ke Xendit,,-50000
"""
    march = desk(lines, closing_balance_idr="3334750.50")
    only_ours = [line["our_entry_ids"][0] for line in march.differences() if line["outcome"] == "ONLY_OURS"]
    for row, remedy in enumerate(("CORRECTION", "FEE", "FUNDING", "FEE", "LOSS", "DRAWING", "MOVE", "MOVE"), 2):
        march.resolve(remedy, file_row=row)
    for entry_id in only_ours:
        march.resolve("CANCELLATION", entry_id=entry_id)

    assert march.outcomes() == ["MATCHED"] * 8
    assert (str(books().bank.normalize()), books().provider, books().shortfall) == ("3334.7505", 750, 0)
    assert march.ask("detail").json()["booked_balance_idr"] == "3334750.5"
    assert admin.ok("/v1/admin/statement/list")["items"][0]["counts"]["MATCHED"] == 8
    assert desk("\n".join(reversed(lines.splitlines()))).outcomes() == ["MATCHED"] * 8
    assert march.ask("detail").json()["superseded_by"] == march.id + 1
    assert desk("", 5, until="2026-05-20", closing_balance_idr="3334750.50").outcomes() == []


def test_what_one_statement_matched_is_not_missed_on_another(on, fund, desk):
    on(3, 31)
    fund(100, account="BANK", reference="EARLY")
    on(4, 2)
    fund(200, account="BANK", reference="LATE")
    on(5, 1)
    march = desk("2026-03-30,Modal,LATE,+200000")
    assert march.outcomes() == ["MATCHED", "ONLY_OURS"]
    april = desk("2026-04-01,Modal,EARLY,+100000", 4)
    assert (march.outcomes(), april.outcomes()) == (["MATCHED"], ["MATCHED"])
    # Nor does one record stand for a line of each month.
    assert desk("2026-04-01,Modal,EARLY,+100000\n2026-04-02,Modal,LATE,+200000", 4).outcomes() == [
        "MATCHED",
        "ONLY_THEIRS",
    ]


def test_outcomes_follow_the_books_with_no_new_upload(on, admin, approve, operate, desk, sql):
    on(3, 31)
    march = desk("2026-03-30,Modal,TRF-9,+200000")
    asked = admin.ok("/v1/admin/treasury/fund", request_id=new_key(), amount="200", account="BANK", reference="TRF-9")
    assert [(each["approval_id"], each["for_line"]) for each in march.differences()[0]["waiting"]] == [(1, False)]
    approve(asked)
    assert '"MATCHED"' in march.ask("export").text
    (line,) = march.ask("lines").json()["items"]
    operate("reverse", entry_id=line["our_entry_ids"][0], reason="Not ours")
    assert march.outcomes() == ["ONLY_THEIRS"]


def test_pairing_by_hand_hides_no_difference_and_uses_a_record_once(on, fund, desk, books):
    fund(300, account="BANK", reference="SLIP-A")
    fund(200, account="BANK", reference="SLIP-B")
    on(4, 1)
    march = desk("2026-03-09,Setoran,X1,+500000\n2026-03-20,Setoran,X2,+300000")
    first, second = (each["entry_id"] for each in march.differences()[2]["candidates"])
    before = books()

    assert march.ask("pair", file_row=2, entry_ids=[first, first]).json()["outcome"] == "AMOUNT_DIFFERS"
    assert march.ask("pair", file_row=2, entry_ids=[first, second]).json()["outcome"] == "MATCHED"
    assert outcome(march.ask("pair", file_row=3, entry_ids=[first])) == (409, "CANNOT_PAIR")
    assert outcome(march.ask("pair", file_row=3, entry_ids=[10**9])) == (409, "CANNOT_PAIR")
    assert outcome(march.ask("pair", file_row=10**12, entry_ids=[first])) == (409, "NO_SUCH_DIFFERENCE")
    assert march.outcomes() == ["MATCHED", "ONLY_THEIRS"]
    march.ask("unpair", file_row=2)
    assert march.outcomes() == ["ONLY_OURS", "ONLY_OURS", "ONLY_THEIRS", "ONLY_THEIRS"]
    assert books() == before


def test_a_line_gets_one_order_which_needs_a_second_admin_and_raises_no_counted_cash(
    sandbox, admin, approve, upload, books, clock
):
    made_up = Desk(admin, approve, upload(f"{HEADER}{clock.today()},Modal,,+50000000", closing_balance_idr=10**9))
    asked = {"file_row": 2, "remedy": "FUNDING"}
    assert outcome(made_up.ask("resolve", request_id=new_key(), **asked | {"remedy": "FEE"})) == (
        409,
        "NO_SUCH_DIFFERENCE",
    )
    keys = [new_key() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda key: made_up.ask("resolve", request_id=key, **asked), keys))
    ((key, won),) = [(key, reply) for key, reply in zip(keys, replies, strict=True) if reply.status_code == 200]
    assert [outcome(reply) for reply in replies if reply is not won] == [(409, "LINE_HAS_ORDER")] * 3
    assert made_up.ask("resolve", request_id=key, **asked).json() == won.json()

    (approval_id,) = won.json()["approval_ids"]
    assert outcome(admin.post("/v1/admin/approval/approve", approval_id=approval_id))[1] == "SELF_APPROVAL"
    assert (made_up.outcomes(), books().bank) == (["ONLY_THEIRS"], 0)
    admin.ok("/v1/admin/approval/reject", approval_id=approval_id, reason="Wrong line")
    made_up.resolve(**asked)
    assert (made_up.outcomes(), books().bank, books().counted) == (["MATCHED"], 50_000, 0)


def test_a_statement_that_was_stored_without_its_entries_can_be_reconciled(on, fund, desk, sql, clock):
    fund(100, account="BANK", reference="TRF-1")
    clock.moment += timedelta(days=40)
    march = desk("2026-03-02,Modal,TRF-1,+90000")
    sql("UPDATE statement_lines SET our_entry_ids = '{}'")
    sql("DELETE FROM statement_matchings")
    march.resolve("CORRECTION", file_row=2)
    assert march.outcomes() == ["MATCHED"]
