"""The daily figures, and the same added up from the entries by other means."""

import csv
import io
from collections import Counter, defaultdict
from decimal import Decimal

from lumbung.core import db
from lumbung.reports import counting

DAILY = "/v1/admin/report/daily"
OWN_DOING = {"TRANSFER_OUT", "GIFT_OUT", "GAME_SPEND", "HOLDING_PURCHASE", "HOLDING_REDEMPTION"}
# By type and destination.
FIGURE_OF = {
    "TOPUP WALLETS": "topups",
    "TOPUP_REVERSAL PROVIDER": "topups_reversed",
    "WITHDRAWAL PROVIDER": "withdrawals",
    "WITHDRAWAL_FEE RESERVE": "fees",
    "GIFT_FEE RESERVE": "fees",
    "TRANSFER_OUT CLEARING": "transfers",
    "HOLDING_PURCHASE PRINCIPAL": "savings_sold",
    "HOLDING_REDEMPTION WALLETS": "savings_redeemed",
}
COUNTED = {"topups", "withdrawals", "transfers", "savings_sold"}


def count_figures(runtime):
    """What the Schedule does. Returns the number of steps."""
    steps, more = 0, True
    while more:
        with runtime.engine.begin() as conn:
            steps, more = steps + 1, counting.follow_ledger(conn, runtime.clock)
    return steps


def reported(admin, **asked):
    """By day and name, without zeros."""
    return {
        (row["day"], name): Decimal(value)
        for row in admin.ok(DAILY, **asked)["items"]
        for name, value in row.items()
        if name not in ("day", "as_of") and Decimal(value)
    }


def from_the_ledger(runtime, below=None):
    """Like `reported`. An entry of no wallet belongs to whoever paid under its reference."""
    with runtime.engine.begin() as conn:
        users = db.rows(conn, "SELECT id, created_at, inviter_ids FROM users")
        entries = db.rows(
            conn,
            """SELECT user_id, reference, created_at, biz_type, kind::text, source::text, destination::text, amount
               FROM asset_ledgers ORDER BY id""",
        )
    own = {user_id: created_at for user_id, created_at, chain in users if below is None or below in chain}
    found = Counter((str(runtime.clock.day_of(created_at)), "sign_ups") for created_at in own.values())
    payers = {entry[1]: entry[0] for entry in entries if entry[0] and entry[3] in ("TOPUP", "GIFT_OUT")}
    active = defaultdict(set)
    for user_id, reference, at, biz_type, kind, source, destination, amount in entries:
        holder, day = user_id or payers.get(reference), str(runtime.clock.day_of(at))
        figure = FIGURE_OF.get(f"{biz_type} {destination}")
        if biz_type == "WITHDRAWAL_REVERSAL":
            figure = "withdrawals_reversed" if source == "PROVIDER" else "fees_refunded"
        if holder in own:
            if figure:
                found[day, figure] += amount
                found[day, f"{figure}_count"] += figure in COUNTED
            if biz_type in OWN_DOING or figure == "topups" or (biz_type, kind) == ("WITHDRAWAL", "FREEZE"):
                active[day].add(holder)
    return dict(+found) | {(day, "active_holders"): len(holders) for day, holders in active.items()}


def read_csv(response):
    assert (response.status_code, response.headers["content-type"]) == (200, "text/csv; charset=utf-8"), response.text
    header, *rows = csv.reader(io.StringIO(response.content.decode("utf-8-sig"), newline=""))
    return [dict(zip(header, row, strict=True)) for row in rows]
