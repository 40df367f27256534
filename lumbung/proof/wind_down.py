"""A snapshot as a file for whoever has to pay everybody out: who is owed what, and where to pay them."""

from collections.abc import Generator, Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from itertools import count

from sqlalchemy import Connection

from lumbung.accounts import identities
from lumbung.accounts.kyc import service as kyc
from lumbung.accounts.restrictions import service as restrictions
from lumbung.core import db, paging
from lumbung.core.clock import Clock
from lumbung.core.identities import IdentityKind
from lumbung.core.money import ZERO, format_amount
from lumbung.core.paging import Listing, Window
from lumbung.core.runtime import Runtime
from lumbung.core.tables.writing import Value, csv_lines
from lumbung.payments import claims
from lumbung.payments.withdrawals import queries as withdrawals
from lumbung.payments.withdrawals import saved_accounts
from lumbung.proof import queries, service
from lumbung.proof.errors import WindDownNotApproved
from lumbung.proof.schemas import WindDown, WindDownRequest
from lumbung.proof.tree import NOBODY, Tree
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.permissions import Permission

OPEN_FOR = timedelta(days=1)
BLOCKS_PER_PAGE = 16
COLUMNS = (
    *("user_id", "name", "mobile", "email", "owed", "owed_idr"),
    *("account_source", "channel_code", "account_name", "account_number"),
    *("owed_now", "frozen_now", "disputed_now", "restrictions"),
)

_WIND_DOWNS = """SELECT wind_downs.*, approval_id AS id, as_of
                 FROM wind_downs JOIN proof_snapshots ON snapshot_id = proof_snapshots.id"""


def _allow(conn: Connection, runtime: Runtime, approval: Approval, asked: WindDownRequest) -> Result:
    tree = queries.get_tree(conn, service.published(conn, asked.snapshot_id).snapshot_id)
    db.execute(
        conn,
        """INSERT INTO wind_downs
           VALUES (%(approval_id)s, %(snapshot_id)s, %(reason)s, %(requested_by)s, %(approved_by)s, %(expires_at)s)""",
        approval_id=approval.approval_id,
        snapshot_id=tree.snapshot_id,
        reason=asked.reason,
        requested_by=approval.requested_by,
        approved_by=approval.decided_by,
        expires_at=runtime.clock.now() + OPEN_FOR,
    )
    return Result("The two of you can download the file for a day.")


WIND_DOWN = Action("proof.wind_down", Permission.TREASURY_MANAGE, WindDownRequest, _allow)


def request(conn: Connection, clock: Clock, admin: Admin, asked: WindDownRequest) -> ApprovalRequested:
    snapshot = service.published(conn, asked.snapshot_id)
    queries.get_tree(conn, snapshot.snapshot_id)
    pinned = asked.model_copy(update={"snapshot_id": snapshot.snapshot_id})
    summary = (
        f"Export every holder's name, contacts, balance and payout account: {format_amount(snapshot.owed)} COIN "
        f"owed at {clock.describe(snapshot.as_of)}"
    )
    effects = [
        "For a day, the two of you can download every holder's name, contacts, bank account and what they are owed.",
        "No money moves. Each download is logged.",
    ]
    subject = f"snapshot:{snapshot.snapshot_id}"
    return WIND_DOWN.request(
        conn, clock, admin, pinned, subject=subject, summary=summary, effects=effects, after=pinned
    )


def list_approved(conn: Connection, window: Window) -> Listing[WindDown]:
    return paging.fetch_listing(conn, WindDown, _WIND_DOWNS, window)


def open_file(conn: Connection, clock: Clock, admin: Admin, approval_id: int) -> Tree:
    """Checks and logs one download, before any of it is sent."""
    allowed = db.fetch_optional(conn, WindDown, f"{_WIND_DOWNS} WHERE approval_id = %(id)s", id=approval_id)
    if not allowed or admin.id not in (allowed.requested_by, allowed.approved_by) or clock.now() >= allowed.expires_at:
        raise WindDownNotApproved
    about = {"snapshot_id": allowed.snapshot_id}
    audit.record(conn, clock, admin.id, f"{WIND_DOWN.name}.download", f"approval:{approval_id}", after=about)
    return queries.get_tree(conn, allowed.snapshot_id)


def lines(runtime: Runtime, tree: Tree) -> Generator[bytes]:
    """Made a page of holders at a time, each in a short transaction."""
    yield from csv_lines(COLUMNS, _rows(runtime, tree))


def _rows(runtime: Runtime, tree: Tree) -> Iterator[Sequence[Value]]:
    for first in count(0, BLOCKS_PER_PAGE):
        with runtime.engine.begin() as conn:
            db.use_one_snapshot(conn)
            queries.get_tree(conn, tree.snapshot_id)  # a tree that has lapsed meanwhile must not look like the end
            if not (blocks := queries.blocks(conn, tree, 0, first, BLOCKS_PER_PAGE)):
                return
            holders = (each for block in blocks for each in zip(block.user_ids, block.amounts, strict=True))
            page = list(_page(conn, runtime, dict(holders)))
        yield from page


def _page(conn: Connection, runtime: Runtime, owed: dict[int, Decimal]) -> Iterator[Sequence[Value]]:
    ids = sorted(owed)
    owed_now = queries.owed_to(conn, runtime.catalog, ids)
    names, contacts = kyc.verified_names(conn, ids), identities.of_users(conn, ids)
    disputed, restricted = claims.claimed_of(conn, ids), restrictions.kinds_in_force(conn, runtime.clock, ids)
    query = "SELECT user_id, frozen FROM user_assets WHERE currency = 'COIN' AND user_id = ANY (%(ids)s::bigint[])"
    frozen = dict(db.rows(conn, query, ids=ids))
    # An account that has been paid before is better evidence than one that was only saved.
    accounts = {
        user_id: (source, to.channel_code, to.account_name, f"'{to.account_number}")  # or leading zeros would go
        for source, found in (("SAVED", saved_accounts.newest_of), ("PAID_BEFORE", withdrawals.last_paid_to))
        for user_id, to in found(conn, runtime.keyring, ids).items()
    }
    for user_id in ids:
        if not (owed[user_id] or owed_now.get(user_id)):
            continue
        yield (
            *((None, "Payments with no known holder") if user_id == NOBODY else (user_id, names.get(user_id))),
            contacts.get((user_id, IdentityKind.MOBILE)),
            contacts.get((user_id, IdentityKind.EMAIL)),
            owed[user_id],
            owed[user_id] * runtime.config.coin_idr,
            *accounts.get(user_id, [None] * 4),
            *(amounts.get(user_id, ZERO) for amounts in (owed_now, frozen, disputed)),
            restricted.get(user_id),
        )
