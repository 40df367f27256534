"""The gate through which every debit passes that a holder asks for. docs/account-safety.md has its rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import auto
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.accounts.errors import AccountFrozen, AccountGuarded, OnProbation, OtpNotBound
from lumbung.accounts.restrictions.schemas import RestrictionKind
from lumbung.accounts.restrictions.service import NOT_LAPSED, require_unrestricted
from lumbung.accounts.safety import probation, totp
from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.errors import Unauthenticated, UserNotFound
from lumbung.core.money import ZERO, format_amount
from lumbung.core.records import Choice
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import SignIn
from lumbung.ledger.errors import InsufficientFunds
from lumbung.wallet.schemas import Allowance
from lumbung.wallet.settings import TransferSettings

# Fixed, so that no setting can make a stolen code worth more.
PROBATION_AMOUNT_MAX = Decimal(100)

# Top-ups that were taken back or are disputed, for more than could be frozen. Their index holds few rows.
_UNCOVERED = "FROM payments WHERE user_id = users.id AND status = 'CREDITED' AND claimed > 0 AND claimed > frozen"
# Locked FOR KEY SHARE, these accounts stay open and unchanged until the transaction ends. Someone whom the lock made
# wait sees the row as it then is.
STANDINGS_SQL = f"""SELECT id, stamp::text, frozen_at, reset_at, guarded_until,
                           (SELECT min(kind) FROM user_restrictions WHERE user_id = users.id AND {NOT_LAPSED}
                            AND kind IN ('DISABLED', 'NO_WITHDRAWAL')) AS block,
                           (SELECT true {_UNCOVERED} LIMIT 1) AS owes
                    FROM users WHERE status = 'ACTIVE'"""
# Adds `debits (user_id, counted)` to the day's totals. Only the holder of a payer's lock may.
COUNT_SQL = """INSERT INTO daily_outgoing AS so_far (user_id, day, amount)
               SELECT user_id, %(day)s, least(sum(counted), 1e22 - 1) FROM debits GROUP BY 1
               ON CONFLICT (user_id, day) DO UPDATE SET amount = least(so_far.amount + excluded.amount, 1e22 - 1)"""
_COUNT_ONE = f"""WITH debits (user_id, counted) AS (SELECT %(user_id)s::bigint, %(counted)s::numeric)
                 {COUNT_SQL} RETURNING amount"""
# One statement, so that a freeze which commits meanwhile counts once.
_UNCLAIMED = f"""SELECT coalesce(%(available)s, (SELECT available FROM user_assets
                                                 WHERE user_id = users.id AND currency = 'COIN'), 0)
                        - (SELECT coalesce(sum(claimed - frozen), 0) {_UNCOVERED})
                 FROM users WHERE id = %(id)s"""


class Way(Choice):
    PAYMENT = auto()
    WITHDRAWAL = auto()  # always needs an authenticator code
    SAVINGS = auto()  # stays the holder's, so it is outside the allowance
    DECLINE = auto()  # gives up what has not reached the wallet yet


@dataclass(frozen=True)
class Debit:
    payer: SignIn
    amount: Decimal  # in COIN, so zero for promotional credit
    otp: str | None
    way: Way = Way.PAYMENT
    receiver_ids: Sequence[int] = ()
    to_account_used_before: bool = False

    @property
    def counted(self) -> Decimal:
        """Towards the day's allowance."""
        return ZERO if self.way is Way.SAVINGS else self.amount


class Standing(NamedTuple):
    id: int
    stamp: str
    frozen_at: datetime | None
    reset_at: datetime | None
    guarded_until: datetime | None
    block: str | None  # DISABLED, if there is that and a withdrawal block
    owes: bool | None


def admit(conn: Connection, runtime: Runtime, debit: Debit) -> None:
    """Call it in the debit's transaction, before the money moves. A group of payments takes the same steps."""
    payer_id, clock = debit.payer.subject_id, runtime.clock
    payer = require_parties(conn, clock, debit, standings(conn, clock, [payer_id, *debit.receiver_ids]))
    lock_payer(conn, payer_id)
    sent_today = db.scalar(conn, _COUNT_ONE, user_id=payer_id, day=clock.today(), counted=debit.counted)
    if needs_proof(runtime, debit, payer, sent_today):
        require_proof(conn, runtime, debit, sent_today)
    require_unclaimed(conn, debit, payer)


def admit_forfeit(conn: Connection, runtime: Runtime, holder: SignIn, amount: Decimal, otp: str | None) -> None:
    """For giving up yield to get savings back. A thief must not be able to, and staff's blocks must not prevent it."""
    user_id, clock = holder.subject_id, runtime.clock
    unblocked = {found.id: found._replace(block=None) for found in standings(conn, clock, [user_id]).values()}
    # It counts toward the allowance only with an authenticator, since savings must come back without one too.
    debit = Debit(holder, amount, otp, Way.DECLINE if totp.is_bound(conn, user_id) else Way.SAVINGS)
    require_parties(conn, clock, debit, unblocked)
    lock_payer(conn, user_id)
    sent_today = db.scalar(conn, _COUNT_ONE, user_id=user_id, day=clock.today(), counted=debit.counted)
    require_proof(conn, runtime, debit, sent_today)


def require_parties(conn: Connection, clock: Clock, debit: Debit, found: Mapping[int, Standing]) -> Standing:
    """Returns the payer's standing."""
    payer = _free_payer(conn, clock, found, debit.payer.subject_id, debit.to_account_used_before)
    if payer.stamp != debit.payer.stamp:
        raise Unauthenticated
    for receiver_id in debit.receiver_ids:
        if receiver_id not in found or found[receiver_id].block == RestrictionKind.DISABLED:
            raise UserNotFound(user_id=receiver_id)
    return payer


def lock_payer(conn: Connection, user_id: int) -> None:
    """One payer's debits pass one after another. The SQL function `try_lock_parties` takes the same lock."""
    db.lock_name(conn, f"payer:{user_id}")


def needs_proof(runtime: Runtime, debit: Debit, payer: Standing, sent_today: Decimal) -> bool:
    """`sent_today` includes this debit."""
    return _needs_code(runtime, debit, sent_today) or bool(probation.in_doubt_since(debit.payer, payer.reset_at))


def require_proof(conn: Connection, runtime: Runtime, debit: Debit, sent_today: Decimal) -> None:
    payer_id, clock, needs_code = debit.payer.subject_id, runtime.clock, _needs_code(runtime, debit, sent_today)
    if needs_code:
        # For payments too, or the wait could be walked around through a second account.
        totp.require_not_recently_cleared(conn, clock, payer_id)
    if ends_at := probation.settle(conn, runtime, debit.payer, debit.otp, needs_code=needs_code):
        _count_on_probation(conn, clock, payer_id, debit.amount, ends_at)
    if needs_code and not totp.is_bound(conn, payer_id):
        raise OtpNotBound


def require_unclaimed(conn: Connection, debit: Debit, payer: Standing, available: Decimal | None = None) -> None:
    """What reaches a debtor's wallet is spoken for before it is frozen. A group gives its own count of `available`."""
    if not payer.owes or not debit.amount or debit.way is Way.DECLINE:
        return
    if db.scalar(conn, _UNCLAIMED, id=payer.id, available=available) < debit.amount:
        raise InsufficientFunds


def require_free(conn: Connection, clock: Clock, user_id: int, *, to_account_used_before: bool = False) -> None:
    """The first part of `admit`: no block, freeze or guard. It also keeps the account open until the commit."""
    _free_payer(conn, clock, standings(conn, clock, [user_id]), user_id, to_account_used_before)


def standings(conn: Connection, clock: Clock, user_ids: Sequence[int]) -> dict[int, Standing]:
    """An account that is not active is left out."""
    locked = f"{STANDINGS_SQL} AND id = ANY (%(ids)s::bigint[]) FOR KEY SHARE"
    return {row[0]: Standing(*row) for row in db.rows(conn, locked, ids=list(user_ids), now=clock.now())}


def daily_limit(runtime: Runtime) -> Decimal:
    return runtime.settings.get(TransferSettings).max_daily_amount_without_otp


def allowance(conn: Connection, runtime: Runtime, sign_in: SignIn) -> Allowance:
    user_id, clock = sign_in.subject_id, runtime.clock
    sql = "SELECT amount FROM daily_outgoing WHERE user_id = %(user_id)s AND day = %(day)s"
    sent_today = db.scalar(conn, sql, user_id=user_id, day=clock.today()) or ZERO
    left, safety = daily_limit(runtime) - sent_today, probation.safety(conn, runtime, sign_in)
    if safety.probation_ends_at:
        left = min(left, _left_on_probation(conn, clock, user_id))
    return Allowance(sent_today=sent_today, left_without_otp=ZERO if safety.otp_required else max(ZERO, left))


def _needs_code(runtime: Runtime, debit: Debit, sent_today: Decimal) -> bool:
    return debit.way is Way.WITHDRAWAL or (debit.counted > 0 and sent_today > daily_limit(runtime))


def _free_payer(
    conn: Connection, clock: Clock, found: Mapping[int, Standing], user_id: int, to_account_used_before: bool
) -> Standing:
    if (payer := found.get(user_id)) is None:
        raise Unauthenticated
    if payer.block:
        require_unrestricted(conn, clock, user_id, RestrictionKind.NO_WITHDRAWAL)
    if payer.frozen_at:
        raise AccountFrozen
    if payer.guarded_until and payer.guarded_until > clock.now() and not to_account_used_before:
        raise AccountGuarded(expires_at=int(payer.guarded_until.timestamp()))
    return payer


def _count_on_probation(conn: Connection, clock: Clock, user_id: int, amount: Decimal, ends_at: datetime) -> None:
    """The account's sign-ins share the sum, so that a second code is worth nothing more."""
    if amount > (left := _left_on_probation(conn, clock, user_id)):
        raise OnProbation(expires_at=int(ends_at.timestamp()), left=format_amount(left))
    db.execute(
        conn,
        """WITH past AS (DELETE FROM probation_debits WHERE user_id = %(id)s AND debited_at <= %(since)s)
           INSERT INTO probation_debits (user_id, amount, debited_at) VALUES (%(id)s, %(amount)s, %(now)s)""",
        id=user_id,
        amount=amount,
        since=clock.now() - probation.DURATION,
        now=clock.now(),
    )


def _left_on_probation(conn: Connection, clock: Clock, user_id: int) -> Decimal:
    sql = "SELECT sum(amount) FROM probation_debits WHERE user_id = %(id)s AND debited_at > %(since)s"
    return PROBATION_AMOUNT_MAX - (db.scalar(conn, sql, id=user_id, since=clock.now() - probation.DURATION) or ZERO)
