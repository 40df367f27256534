"""S8's account of every coin and row. It reads the source's own tables, and takes only their names from the mapping.

A fault in the mapping's SELECTs would mislead the stages and their checks alike. It cannot mislead these.
"""

from collections.abc import Iterator
from decimal import Decimal

from lumbung.core import db
from migrate1to2 import runs, source
from migrate1to2.checks import Difference, Result, Sides, show
from migrate1to2.inventory import service as inventory
from migrate1to2.mapping.catalog import identifier, literal
from migrate1to2.notes import NoteKind
from migrate1to2.runs import State, Tally
from migrate1to2.steps import Work

_IN_WALLETS = """SELECT user_id, sum(amount) FROM asset_ledgers WHERE biz_type = 'IMPORT' AND user_id IS NOT NULL
                 GROUP BY 1 ORDER BY 1"""
_IN_VAULTS = "SELECT user_id, total FROM vaults WHERE origin = 'IMPORT' ORDER BY 1"
_READ_BY_S1 = """SELECT id, ceil(balance::numeric * 100000000) * 0.00000001 AS coins FROM migration_users
                 WHERE balance::numeric > 0"""


def _table(sides: Sides, table: str) -> str | None:
    if (name := sides.run.mapping.table_name(table)) is None:
        return None
    found = sides.source.layout.catalog.find(name)
    return found.sql if found else identifier(name)


def _number(sides: Sides, name: str | None, table: str = "users") -> str:
    if name is None:
        return "0"
    column = sides.source.layout.attribute(table, name)
    digits = column.sql if column.type == "money" else f"nullif(btrim({column.sql}::text), '')"
    return f"coalesce({digits}::numeric, 0)"


def _user_id(sides: Sides) -> str:
    return f"{_number(sides, sides.run.mapping.column_name('users', 'user_id'))}::bigint"


def _rate(sides: Sides) -> Decimal:
    """The source's own word, if the mapping has none. A run of 0.1.0 could do without either."""
    mapping, table = sides.run.mapping, _table(sides, "wealth_param")
    rate = mapping.coin_idr
    if rate is None and table:
        stated = _number(sides, mapping.column_name("wealth_param", "coin_idr"), "wealth_param")
        ((rate,),) = sides.source.raw(f"SELECT max({stated}) FROM {table}")
    return rate or sides.run.coin_idr or Decimal(sides.runtime.config.coin_idr)


def _holders(sides: Sides) -> str:
    """Selects the id, rupiah and COIN of every row that holds any, whatever its type or status."""
    mapping = sides.run.mapping
    frozen = mapping.column_name("users", "frozen_point")
    balance = " + ".join(_number(sides, name) for name in mapping.balance_columns)
    held = f"greatest({balance}, 0) + abs({_number(sides, None if frozen in mapping.balance_columns else frozen)})"
    rate = _rate(sides).scaleb(-(mapping.balance_decimals or 0))
    return f"""SELECT id, rupiah, ceil(rupiah * {10**8 // sides.runtime.config.coin_idr}) * 0.00000001 AS coins
               FROM (SELECT {_user_id(sides)} AS id, ({held}) * {literal(rate)} AS rupiah
                     FROM {_table(sides, "users")} OFFSET 0) held WHERE rupiah <> 0"""


def _sums(holders: str) -> str:
    """The second changes when coins pass from one holder to another."""
    return f"SELECT coalesce(sum(coins), 0), sum(coins * id) FROM ({holders}) holders"


def stop_if_balances_have_moved(work: Work) -> int:
    """Just before the first coin is posted. From then on, a difference can no longer be mended by reading again."""
    if work.run.is_final:
        theirs = work.source.raw(_sums(_holders(Sides(work.runtime, work.run, work.conn, work.source))))
        if theirs != (ours := work.select(_sums(_READ_BY_S1))):
            cause = (
                f"S3 stopped before posting: the balances in 1.0 (sum {show(theirs[0][0])}) are not those that S1 "
                f"read (sum {show(ours[0][0])}). Stop whatever writes to 1.0, and run again."
            )
            runs.end(work.conn, work.runtime.clock, work.run.id, State.FAILED, cause)
    return 0


def every_coin(sides: Sides) -> Iterator[Result]:
    """By what was posted, which spending never changes."""
    if not sides.run.is_final:
        return
    holders, our_rate = f"({_holders(sides)}) holders", sides.runtime.config.coin_idr
    expected = sides.source.stream_raw(f"SELECT id, false, coins FROM {holders} ORDER BY 1")
    yield from sides.compare("Balances", "users", expected, sides.ours(_IN_VAULTS if sides.run.plan else _IN_WALLETS))
    ((coins, rupiah),) = sides.source.raw(f"SELECT coalesce(sum(coins), 0), coalesce(sum(rupiah), 0) FROM {holders}")
    booked = db.scalar(sides.conn, "SELECT coalesce(sum(amount), 0) FROM asset_ledgers WHERE biz_type = 'IMPORT'")
    yield from sides.tally("Sum of imported balances", "users", coins, booked)
    if rupiah.is_finite():
        yield Tally(name="Rupiah found in 1.0", source=show(rupiah))
        yield Tally(name="Rupiah posted in 2.0", source=show(booked * our_rate))


def every_row(sides: Sides) -> Iterator[Result]:
    """Each user and KYC record is here, or the report says why not."""
    if not sides.run.is_final or sides.run.has_opened:
        return
    counted = {
        table.read_as: table.deleted for table in inventory.of_run(sides.conn, sides.run.id).tables if table.deleted
    }
    ids = f"SELECT {_user_id(sides)} FROM {_table(sides, 'users')}"
    # Those that only a rehearsal saw are closed, or are admins who stay inactive.
    doubtful = db.column(
        sides.conn,
        """SELECT id FROM users WHERE legacy_level IS NOT NULL AND status = 'CLOSED'
           UNION SELECT source_id FROM migration_links WHERE source_table = 'users'
           EXCEPT SELECT id FROM users WHERE status = 'STAGED'""",
    )
    ((rows, still_there),) = sides.source.raw(
        f"SELECT count(*), count(*) FILTER (WHERE id IN (SELECT unnest(%(ids)s::bigint[]))) FROM ({ids}) ids (id)",
        ids=doubtful,
    )
    staged = db.scalar(sides.conn, "SELECT count(*) FROM users WHERE status = 'STAGED'")
    yield from sides.tally("Rows of users, as accounts or admins", "users", rows, staged + still_there)
    if table := _table(sides, "verifications"):
        ((rows,),) = sides.source.raw(f"SELECT count(*) FROM {table}")
        ours = db.scalar(
            sides.conn,
            """SELECT (SELECT count(legacy_id) FROM kyc_records)
                    + (SELECT count(*) FROM migration_notes
                       WHERE run_id = %(id)s AND stage = 'S5' AND kind = 'LEFT_OUT' AND starts_with(reason, 'KYC_'))""",
            id=sides.run.id,
        )
        name = "Rows of verifications, imported or listed"
        yield from sides.tally(name, "verifications", rows, ours + counted.get("verifications", 0))


def nothing_new_is_unread(sides: Sides) -> Iterator[Result]:
    """1.0 should have stood still since S0. Money that has appeared outside the balances fails the run."""
    if not sides.run.is_final or not inventory.of_run(sides.conn, sides.run.id).tables:
        return
    for case, row, _, detail in inventory.entries(inventory.take_sums(sides.source)):
        if case.kind is NoteKind.BLOCKER:
            yield Difference(case.table, row, None, detail)
    for holding_id, user_id, detail in sides.source.stream(source.LIVE_HOLDINGS):
        yield Difference("tips_ledgers", holding_id, user_id, f"a live holding: {detail}")


CHECKS = [every_coin, every_row, nothing_new_is_unread]
