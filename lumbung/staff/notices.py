"""What support sees when a holder asks what they were told. Looking marks nothing as read."""

from sqlalchemy import Connection

from lumbung.core import paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id
from lumbung.messaging.inbox import service as inbox
from lumbung.messaging.inbox.schemas import InboxNotice
from lumbung.messaging.notice_texts import NoticeKind
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission


class NoticeSearch(Window):
    user_id: refs.User[Id]
    kind: NoticeKind | None = None


def search(conn: Connection, clock: Clock, admin: Admin, request: NoticeSearch) -> Listing[InboxNotice]:
    scope.require_user(conn, admin, request.user_id)
    allowed = sql.ALWAYS if Permission.LEDGER_READ in admin.permissions else sql.column("entry_id").is_(None)
    found = paging.fetch_listing(
        conn,
        InboxNotice,
        inbox.INBOX,
        request,
        allowed,
        sql.equal(kind=request.kind),
        order_by="notice_id DESC",
        user_id=request.user_id,
    )
    return Listing(items=inbox.with_texts(clock, found.items, "en"), total=found.total)
