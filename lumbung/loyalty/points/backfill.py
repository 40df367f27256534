"""Bringing over the balances that partner sites kept for themselves."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.records import Record
from lumbung.core.tables.reading import Column, Line
from lumbung.loyalty.points import entries
from lumbung.loyalty.points.errors import BackfillRefused
from lumbung.loyalty.points.schemas import OWN_SOURCE, Change, PointReason
from lumbung.staff import audit

BATCH_SIZE = 5000
BALANCE_MAX = 10**12

COLUMNS = [
    Column("user_id", "integer", aliases=("user", "uid")),
    Column("balance", "integer", aliases=("points", "moemoepoint", "karma")),
    Column("site", aliases=("source_app", "app"), required=False),
]


class Backfilled(Record):
    users: int
    points: int
    done_before: int
    unknown_users: list[int]


def backfill(conn: Connection, clock: Clock, lines: Sequence[Line], *, name: str, skip_unknown: bool) -> Backfilled:
    """Writes one entry for each user's sum. Under one `name`, a user gets one entry however often this runs."""
    sums = _sum_by_user(lines)
    unknown = users.unknown_ids(conn, sums)
    if unknown and not skip_unknown:
        place, values = next(line for line in lines if line.values["user_id"] in unknown)
        raise BackfillRefused(
            f"{place}: there is no user {values['user_id']} ({len(unknown)} unknown in all). "
            "Correct the file, or give --skip-unknown-users."
        )
    keys = {user_id: f"migration:{name}:{user_id}" for user_id in sorted(sums.keys() - unknown)}
    sql = """SELECT user_id, delta FROM point_entries
             WHERE source_app = %(source)s AND idempotency_key = ANY (%(keys)s::text[])"""
    written = dict(db.rows(conn, sql, source=OWN_SOURCE, keys=list(keys.values())))
    for user_id, delta in written.items():
        if delta != sums[user_id]:
            raise BackfillRefused(
                f"User {user_id} got {delta} from the backfill '{name}', but these files come to {sums[user_id]}. "
                "To add another site's balances, give only its file, with a new --name."
            )
    changes = [
        Change(user_id, sums[user_id], PointReason.MIGRATION, key, note=f"Backfill '{name}'")
        for user_id, key in keys.items()
        if sums[user_id] and user_id not in written
    ]
    for start in range(0, len(changes), BATCH_SIZE):
        entries.post(conn, clock, changes[start : start + BATCH_SIZE])
    totals = {"users": len(changes), "points": sum(change.delta for change in changes)}
    if changes:
        audit.record(conn, clock, None, "points.backfill", f"backfill:{name}", after=totals)
    return Backfilled(**totals, done_before=len(written), unknown_users=sorted(unknown))


def _sum_by_user(lines: Sequence[Line]) -> Counter[int]:
    sums: Counter[int] = Counter()
    places: dict[tuple[int, str], str] = {}
    for place, values in lines:
        user_id, site = values["user_id"], values["site"]
        if abs(values["balance"]) > BALANCE_MAX:
            raise BackfillRefused(f"{place}: the balance is beyond {BALANCE_MAX:,}.")
        if site and (first := places.setdefault((user_id, site.casefold()), place)) is not place:
            raise BackfillRefused(f"{place}: user {user_id} already has a balance for '{site}', in {first}.")
        sums[user_id] += values["balance"]
    return sums
