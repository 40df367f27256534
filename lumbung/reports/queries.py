"""Reading the figures. No ledger entry is touched."""

from collections import defaultdict
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, any_, func

from lumbung.core import db, sql
from lumbung.core.clock import Clock
from lumbung.core.errors import InvalidRequest
from lumbung.reports.schemas import DAYS_MAX, DAYS_USUAL, DailyReport, DayFigures, DayRange
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_OF_EVERYONE = "SELECT day, figure, count, amount FROM daily_figures WHERE day BETWEEN %(since)s AND %(last)s"
_OF_HOLDERS = "SELECT * FROM holder_figures WHERE day BETWEEN %(since)s AND %(last)s"
# Straight from `users`, since an import adds and moves sign-ups in the past.
_SIGN_UPS = """
    SELECT id AS user_id, %(since)s::date + width_bucket(created_at, %(midnights)s::timestamptz[]) - 1 AS day
    FROM users WHERE created_at >= %(start)s AND created_at < %(end)s"""


def daily(conn: Connection, clock: Clock, admin: Admin, asked: DayRange) -> DailyReport:
    """Oldest first, with a row for each day up to `as_of`. The transaction should read one snapshot."""
    since, until = _range(clock, asked)
    as_of = db.scalar(conn, "SELECT as_of FROM report_cursor WHERE zone = %(zone)s", zone=clock.zone.key)
    days = [since + timedelta(n) for n in range((until - since).days + 1)]
    counted = [day for day in days if as_of and day <= clock.day_of(as_of)]
    rows = _rows(conn, clock, admin, counted, as_of) if counted else []
    return DailyReport(items=rows, since=since, until=until, as_of=as_of)


def _range(clock: Clock, asked: DayRange) -> tuple[date, date]:
    until = asked.until or clock.today()
    since = asked.since or until - timedelta(DAYS_USUAL - 1)
    if since > until:
        raise InvalidRequest(f"since: must not be after the last day, {until}", field="since", rule="invalid")
    if (until - since).days >= DAYS_MAX:
        earliest = str(until - timedelta(DAYS_MAX - 1))
        advice = f"since: a report has at most {DAYS_MAX:,} days, so this one cannot start before {earliest}"
        raise InvalidRequest(advice, field="since", rule="minimum", limit=earliest)
    return since, until


def _rows(conn: Connection, clock: Clock, admin: Admin, days: list[date], as_of: datetime) -> list[DayFigures]:
    since, last = days[0], days[-1]
    found: dict[date, dict[str, object]] = defaultdict(dict)
    for day, figure, count, amount in db.rows(conn, _sums(admin), since=since, last=last):
        found[day] |= {figure: count} if figure == "active_holders" else {figure: amount, f"{figure}_count": count}
    midnights = [*map(clock.start_of, days)]
    end = min(clock.start_of(last + timedelta(1)), as_of + timedelta.resolution)
    sign_ups = sql.select(_SIGN_UPS, scope.visible(admin), columns=("day",)).add_columns(func.count()).group_by("day")
    for day, count in db.rows(conn, sign_ups, since=since, midnights=midnights, start=midnights[0], end=end):
        found[day]["sign_ups"] = count
    return [DayFigures.model_validate(found[day] | {"day": day, "as_of": as_of}) for day in days]


def _sums(admin: Admin) -> str | sql.Select:
    if admin.scope_user_id is None:
        return _OF_EVERYONE
    users = sql.select("SELECT id FROM users", scope.visible(admin, "id"), columns=("id",))
    # As an array, the plan is one look-up for each user in the scope, however many others there are.
    is_own = sql.column("user_id") == any_(func.array(users.scalar_subquery()))
    own = sql.select(_OF_HOLDERS, is_own, columns=("day", "figure"))
    return own.add_columns(func.sum(sql.column("count")), func.sum(sql.column("amount"))).group_by("day", "figure")
