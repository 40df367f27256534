from datetime import datetime, timedelta
from enum import auto

from lumbung.core import refs
from lumbung.core.identities import Identity, IdentityKind
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.core.records import Choice, Record, UnixTime

WAIT = timedelta(hours=72)
GUARD = timedelta(days=30)
# Requests of the sign-ins that a cancellation ends may still be under way, and must not find the guard gone.
GUARD_AFTER_CANCELLING = timedelta(minutes=10)

CANCEL_PATH = "/cancel/{token}"

ATTACHMENT_WORKFLOW = WorkflowKind(
    "attachment",
    TaskQueue.STANDARD,
    open_entities="SELECT id, NULL AS due_at FROM attachments WHERE status IN ('WAITING', 'UNCONFIRMED')",
)


class AttachmentStatus(Choice):
    WAITING = auto()
    UNCONFIRMED = auto()  # in effect, and the account is guarded
    CONFIRMED = auto()
    UNCONTESTED = auto()  # the guard ran out
    CANCELLED = auto()


class Attachment(Record):
    id: int
    user_id: int
    kind: IdentityKind
    value: str
    status: AttachmentStatus
    approved_at: datetime
    effective_at: datetime | None
    # The account as it was at `effective_at`.
    replaced_value: str | None
    replaced_verified: bool | None
    old_password_hash: str | None
    had_authenticator: bool | None
    reopened: bool | None

    @property
    def identity(self) -> Identity:
        return Identity(self.kind, self.value)

    @property
    def is_open(self) -> bool:
        return self.status in (AttachmentStatus.WAITING, AttachmentStatus.UNCONFIRMED)

    @property
    def guarded_until(self) -> datetime | None:
        return self.effective_at and self.effective_at + GUARD

    @property
    def masked(self) -> str:
        return self.identity.masked


class AttachmentView(Record):
    attachment_id: refs.Serial[int]
    kind: IdentityKind
    masked_target: str
    status: AttachmentStatus
    paused: bool  # by a block
    takes_effect_at: UnixTime | None  # if each block runs to its end; null while one has no end
    guarded_until: UnixTime | None
