"""What staff can filter top-ups, payments and withdrawals by."""

from lumbung.core import refs, sql
from lumbung.core.paging import Window
from lumbung.core.records import FirstDay, Id, LastDay, Name
from lumbung.staff import scope
from lumbung.staff.admins import Admin


class OrderSearch(Window):
    user_id: refs.User[Id] | None = None
    order_no: Name | None = None
    since: FirstDay | None = None
    until: LastDay | None = None  # exclusive


def search_conditions(admin: Admin, search: OrderSearch, status: str | None, time_column: str) -> list[sql.Condition]:
    return [
        scope.visible(admin),
        sql.equal(user_id=search.user_id, order_no=search.order_no and search.order_no.upper(), status=status),
        sql.period(time_column, search.since, search.until),
    ]
