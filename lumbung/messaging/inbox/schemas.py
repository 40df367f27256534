from pydantic import Field

from lumbung.core import refs
from lumbung.core.paging import PageRequest
from lumbung.core.records import Id, Input, Record, UnixTime
from lumbung.messaging.notice_texts import NoticeKind


class InboxNotice(Record):
    notice_id: refs.Serial[int]
    kind: NoticeKind
    params: dict[str, str | int | None] = Field(description="Amounts are strings. A name ending in `_at` is a time.")
    text: str = Field("", description="For a kind that the app does not know.")
    read: bool
    created_at: UnixTime


class InboxRequest(PageRequest):
    unread_only: bool = False


class Unread(Record):
    unread: int


class ReadMark(Input):
    notice_id: Id
    and_older: bool = Field(False, description="Send the newest id on the screen to mark all, and nothing unseen.")
