from typing import Annotated, Literal

from pydantic import Field

from lumbung.core import refs
from lumbung.core.meanings import Unit
from lumbung.core.money import Coin
from lumbung.core.records import Id, Input, Reason, Record, UnixTime


class SnapshotChoice(Input):
    snapshot_id: refs.Serial[Id] | None = Field(None, description="The newest snapshot, unless one is named.")


class Snapshot(Record):
    """What is published of one instant."""

    snapshot_id: refs.Serial[int] = Field(description="Snapshots count up from 1.")
    as_of: UnixTime = Field(description="When the snapshot was taken.")
    owed: Coin = Field(description="All that holders were owed, which is the sum at the tree's root.")
    root: str = Field(description="The hash at the tree's root.")
    cash: Coin = Field(description="The cash that readings bore out.")
    cash_as_of: UnixTime | None = Field(description="The time of the oldest evidence for `cash`.")
    provider_read_at: UnixTime | None = Field(description="When the payment provider's balance was last read.")
    bank_read_at: UnixTime | None = Field(description="When the bank's was. Null if no cash counts there.")
    held: Coin = Field(description="What holders could not get out because of staff. It is a part of `owed`.")
    legal_holds: Coin = Field(description="The part of `held` that was under legal holds.")
    held_as_of: UnixTime = Field(description="When held money was counted.")
    seal_head: str | None = Field(description="The head of the ledger's hash chain.")
    coin_idr: Annotated[int, Unit.RUPIAH]


class Transparency(Snapshot):
    history: list[Snapshot] = Field(description="Up to 30 snapshots before this one, newest first.")


class Sibling(Record):
    side: Literal["left", "right"] = Field(description="Where the sibling stands.")
    hash: str = Field(description="The sibling's hash.")
    sum: Coin = Field(description="The sibling's sum.")


class LeafPath(Record):
    amount: Coin = Field(description="This leaf's share of what the holder is owed.")
    salt: str = Field(description="What keeps others from guessing the leaf.")
    siblings: list[Sibling] = Field(description="From the leaf up to the root.")


class Proof(Record):
    snapshot_id: refs.Serial[int] = Field(description="The snapshot that it belongs to.")
    as_of: UnixTime = Field(description="When the snapshot was taken.")
    user_id: refs.User[int]
    amount: Coin = Field(description="Wallet, vaults, savings with their unpaid yield, and payments in suspense.")
    paths: list[LeafPath] = Field(description="One for each of the holder's leaves.")


class WindDownRequest(SnapshotChoice):
    reason: Reason


class WindDown(Record):
    approval_id: refs.Approval[int]
    snapshot_id: refs.Serial[int]
    as_of: UnixTime
    reason: str
    requested_by: refs.Admin[int]
    approved_by: refs.Admin[int]
    expires_at: UnixTime
