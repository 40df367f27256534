from enum import auto

from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import Amount, Coin
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Id, Record, UnixTime
from lumbung.vaults.plan import Plan
from lumbung.vaults.schedule import Cause


class Origin(Choice):
    IMPORT = auto()
    GRANT = auto()


class Release(Record):
    period: int
    amount: Coin
    planned_at: UnixTime
    released_at: UnixTime | None = None
    cause: Cause


class VaultView(Record):
    vault_id: refs.Vault[int]
    user_id: refs.User[int]
    origin: Origin
    total: Coin
    released: Coin
    declined: Coin  # the part of `released` that the holder gave back
    basis: str
    plan: Plan
    opened_at: UnixTime
    next_release_at: UnixTime | None
    schedule: list[Release]  # past and future


class VaultSearch(Window):
    user_id: refs.User[Id] | None = None
    vault_id: refs.Vault[Id] | None = None
    open: bool | None = None


class Decline(RepeatableRequest):
    vault_id: Id
    otp: OtpCode | None = None


class Declined(Record):
    declined: Amount
