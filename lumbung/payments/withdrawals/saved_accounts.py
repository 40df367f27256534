"""The payout accounts that a holder has saved. A number is stored encrypted, and only its tail is shown again."""

from typing import Self

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts.safety import totp
from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import db, lookup_keys
from lumbung.core.crypto import Keyring
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.records import Id, Input, Name, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.payments.errors import PayoutAccountNotFound, TooManyPayoutAccounts
from lumbung.payments.withdrawals.destinations import AccountNumber, ChannelCode, opened
from lumbung.payments.withdrawals.schemas import WithdrawalRequest
from lumbung.providers.payment import Destination
from lumbung.wallet import gate

ACCOUNTS_MAX = 10

_NUMBER_FIELD = "payout_accounts.account_number"
NUMBER_HASHES = lookup_keys.HashedColumn(
    "payout_accounts",
    "fingerprint",
    "account_number",
    lambda keyring, number: keyring.fingerprint(number, _NUMBER_FIELD),
)


class PayoutAccount(Record):
    payout_account_id: int
    channel_code: str
    account_name: str
    account_tail: str = Field(description="The last four digits.")
    label: str | None
    created_at: UnixTime


class PayoutAccountRef(Input):
    payout_account_id: Id


class NewPayoutAccount(RepeatableRequest):
    otp: OtpCode | None = None
    channel_code: ChannelCode
    account_number: AccountNumber = Field(repr=False)
    account_name: Name
    label: Name | None = None

    def for_receipt(self, keyring: Keyring) -> Self:
        return self.model_copy(update={"account_number": keyring.fingerprint(self.account_number, "receipt").hex()})


def of_user(conn: Connection, user_id: int) -> list[PayoutAccount]:
    query = "SELECT *, id AS payout_account_id FROM payout_accounts WHERE user_id = %(id)s ORDER BY id"
    return db.fetch_all(conn, PayoutAccount, query, id=user_id)


def add(conn: Connection, runtime: Runtime, user_id: int, request: NewPayoutAccount) -> PayoutAccount:
    """It takes a code, or whoever held a session could plant an account under the holder's own name."""
    gate.require_free(conn, runtime.clock, user_id)
    totp.spend_code(conn, runtime, user_id, request.otp)
    return save(conn, runtime, user_id, Destination.model_validate(request), request.label)


def remove(conn: Connection, user_id: int, payout_account_id: int) -> None:
    query = "DELETE FROM payout_accounts WHERE id = %(id)s AND user_id = %(user_id)s"
    db.execute(conn, query, id=payout_account_id, user_id=user_id)


def remove_all(conn: Connection, user_id: int) -> None:
    db.execute(conn, "DELETE FROM payout_accounts WHERE user_id = %(id)s", id=user_id)


def destination(conn: Connection, keyring: Keyring, user_id: int, payout_account_id: int) -> Destination:
    query = """SELECT channel_code, account_name, account_number FROM payout_accounts
               WHERE id = %(id)s AND user_id = %(user_id)s"""
    if (sealed := db.fetch_optional(conn, Destination, query, id=payout_account_id, user_id=user_id)) is None:
        raise PayoutAccountNotFound
    number = keyring.decrypt(sealed.account_number, _NUMBER_FIELD, payout_account_id)
    return sealed.model_copy(update={"account_number": number})


def newest_of(conn: Connection, keyring: Keyring, user_ids: list[int]) -> dict[int, Destination]:
    query = """SELECT DISTINCT ON (user_id) user_id, id, channel_code, account_name, account_number FROM payout_accounts
               WHERE user_id = ANY (%(ids)s::bigint[]) ORDER BY user_id, id DESC"""
    return opened(keyring, _NUMBER_FIELD, db.rows(conn, query, ids=user_ids))


def named_by(conn: Connection, keyring: Keyring, user_id: int, request: WithdrawalRequest) -> Destination:
    if request.payout_account_id is None:
        return Destination.model_validate(request)
    return destination(conn, keyring, user_id, request.payout_account_id)


def save(conn: Connection, runtime: Runtime, user_id: int, to: Destination, label: str | None = None) -> PayoutAccount:
    """Saving one again renames it. The caller holds the lock of the user's authenticator."""
    account_id = db.scalar(conn, "SELECT nextval(pg_get_serial_sequence('payout_accounts', 'id'))")
    saved = db.fetch_one(
        conn,
        PayoutAccount,
        """INSERT INTO payout_accounts AS kept
           VALUES (%(id)s, %(user_id)s, %(channel_code)s, %(name)s, %(number)s, %(tail)s, %(fingerprint)s, %(label)s,
                   %(now)s)
           ON CONFLICT (user_id, channel_code, fingerprint) DO UPDATE
           SET account_name = excluded.account_name, label = coalesce(excluded.label, kept.label)
           RETURNING *, id AS payout_account_id""",
        id=account_id,
        user_id=user_id,
        channel_code=to.channel_code,
        name=to.account_name,
        number=runtime.keyring.encrypt(to.account_number, _NUMBER_FIELD, account_id),
        tail=to.account_number[-4:],
        fingerprint=lookup_keys.hash_to_store(conn, runtime.keyring, NUMBER_HASHES, to.account_number),
        label=label,
        now=runtime.clock.now(),
    )
    if len(of_user(conn, user_id)) > ACCOUNTS_MAX:
        raise TooManyPayoutAccounts(max_accounts=ACCOUNTS_MAX)
    return saved
