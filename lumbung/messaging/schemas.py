from datetime import datetime
from enum import auto
from typing import Literal

from lumbung.core import refs
from lumbung.core.clock import Clock
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.core.records import Choice, Record, UnixTime
from lumbung.messaging import notice_texts
from lumbung.messaging.notice_texts import NoticeKind, NoticeLanguage, Wording
from lumbung.providers.messages import MessageStatus

CODE_FIELD = "deliveries.code"

DELIVERY_WORKFLOW = WorkflowKind(
    "delivery", TaskQueue.URGENT, open_entities="SELECT id, NULL AS due_at FROM deliveries WHERE status = 'PENDING'"
)


class Scene(Choice):
    REGISTER = auto()
    LOGIN = auto()
    RESET = auto()
    BIND = auto()


class Channel(Choice):
    WHATSAPP = auto()
    SMS = auto()
    EMAIL = auto()


class DeliveryStatus(Choice):
    PENDING = auto()
    DELIVERED = auto()
    SENT = auto()  # the provider took it and gave no receipt
    USED = auto()  # before any receipt came
    FAILED = auto()
    UNKNOWN = auto()
    EXPIRED = auto()
    REPLACED = auto()
    TEST = auto()  # a test target; nothing was sent
    WITHHELD = auto()  # past a cap that only a holder's own identity is free of; nothing was sent


class Delivery(Record):
    delivery_id: refs.Serial[int]
    target: str
    scene: Scene | Literal["NOTICE"]
    user_id: refs.User[int] | None
    status: DeliveryStatus
    wrong_guesses: int
    created_at: UnixTime
    expires_at: UnixTime
    used_at: UnixTime | None
    replaced_at: UnixTime | None


class Attempt(Record):
    """One channel's try at a delivery. Its times are wall time, as the provider's are."""

    attempt_id: refs.Serial[int]
    delivery_id: refs.Serial[int]
    channel: Channel
    provider: str
    fallback_of: refs.Serial[int] | None
    status: MessageStatus
    provider_id: str | None
    provider_status: str | None
    error: str | None
    sends: int
    probes: int
    started_at: UnixTime
    updated_at: UnixTime


class RunningAttempt(Attempt):
    due_at: datetime  # when to probe it, or send it again


class Notice(Record):
    kind: NoticeKind
    params: dict[str, str | int | None]
    created_at: datetime
    language: NoticeLanguage | None = None

    def wording(self, clock: Clock) -> Wording:
        return notice_texts.render(clock, self.kind, self.params, self.created_at)
