"""Rewards as their owners and staff see them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.paging import Listing, Page
from lumbung.loyalty.rewards.errors import RewardNotFound
from lumbung.loyalty.rewards.schemas import Reward, RewardFilter, RewardJob, RewardRequest, RewardSearch, RewardSource
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_REWARDS = """SELECT *, id AS reward_id, (SELECT name FROM resource_groups WHERE id = group_id) AS group_name
              FROM rewards"""


def page(conn: Connection, user_id: int, request: RewardRequest) -> Page[Reward]:
    own = f"{_REWARDS} WHERE user_id = %(user_id)s"
    return paging.fetch_page(conn, Reward, own, request, *_filters(request), key="reward_id", user_id=user_id)


def undelivered_by_scope(conn: Connection, user_id: int, sources: Sequence[RewardSource]) -> dict[str, int]:
    counts = db.rows(
        conn,
        """SELECT scope, count(*) FROM rewards
           WHERE user_id = %(user_id)s AND source = ANY (%(sources)s::text[]) AND next_attempt_at IS NOT NULL
           GROUP BY 1""",
        user_id=user_id,
        sources=[source.value for source in sources],
    )
    return dict(counts)


def delivered_to(conn: Connection, user_ids: Sequence[int], source: RewardSource) -> list[RewardJob]:
    return db.fetch_all(
        conn,
        RewardJob,
        f"""{_REWARDS} WHERE user_id = ANY (%(ids)s::bigint[]) AND source = %(source)s AND status = 'DELIVERED'
            ORDER BY id""",
        ids=list(user_ids),
        source=source,
    )


def search(conn: Connection, admin: Admin, query: RewardSearch) -> Listing[RewardJob]:
    chosen = sql.equal(user_id=query.user_id, status=query.status)
    return paging.fetch_listing(conn, RewardJob, _REWARDS, query, scope.visible(admin), chosen, *_filters(query))


def detail(conn: Connection, admin: Admin, reward_id: int) -> RewardJob:
    query = sql.select(f"{_REWARDS} WHERE id = %(id)s", scope.visible(admin))
    if (job := db.fetch_optional(conn, RewardJob, query, id=reward_id)) is None:
        raise RewardNotFound
    return job


def _filters(asked: RewardFilter) -> list[sql.Condition]:
    return [
        sql.equal(source=asked.source),
        sql.given("source IN ('GROWTH_LEVEL', 'GROWTH_TIER') AND scope = %(track)s", track=asked.track),
        sql.given("source IN ('GROWTH_LEVEL', 'EXHIBITION_LEVEL') AND milestone = %(level)s", level=asked.level),
        sql.given("source = 'GROWTH_TIER' AND milestone = %(tier_id)s", tier_id=asked.tier_id),
    ]
