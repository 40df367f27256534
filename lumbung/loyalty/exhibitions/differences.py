"""Where stored totals differ from the sums of distinct exhibitions, and putting them right."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from enum import auto

from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, refs
from lumbung.core.clock import Clock
from lumbung.core.money import ZERO, Amount, Quantity
from lumbung.core.records import Choice, Record
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels import service as levels
from lumbung.loyalty.levels.schemas import Holder, Standing
from lumbung.loyalty.rewards import queries as reward_queries
from lumbung.loyalty.rewards import service as rewards
from lumbung.loyalty.rewards.schemas import RewardJob, RewardSource


class Total(Choice):
    USER = auto()
    SEASON = auto()
    LIFETIME = auto()


class Difference(Record):
    total: Total
    user_id: refs.User[int] | None = None
    scope: str = Field(description="The star of a USER total, and otherwise the asset.")
    season_id: refs.Season[int] | None = None
    hours_before: Quantity
    hours_after: Quantity
    level_before: int | None = None
    level_after: int | None = None
    reward_ids: list[refs.Reward[int]] = Field(default_factory=list, description="The rewards that will be taken back.")
    points_back: int = 0


class _Recounted(Standing):
    recounted: Amount


def find(conn: Connection, *, reset_without_exhibitions: bool) -> list[Difference]:
    """Only reads. The same data gives the same list, in the same order.

    A total with no exhibitions may have been loaded without them, so it counts as wrong only on request.
    """
    in_seasons = _in_seasons(conn, reset_without_exhibitions)
    return [*_of_users(conn, reset_without_exhibitions), *in_seasons, *_in_lifetimes(conn, in_seasons)]


def apply(conn: Connection, clock: Clock, repair_id: int, differences: Sequence[Difference]) -> None:
    """The caller has held every exhibition write off since it found these."""
    for total, ladder in ((Total.USER, Ladder.USER_HOURS), (Total.LIFETIME, Ladder.ASSET_HOURS)):
        hours = {Holder(each.user_id, each.scope): each.hours_after for each in differences if each.total is total}
        _copy(conn, repair_id, "standings", list(levels.lock(conn, ladder, hours).values()))
        levels.correct(conn, clock, ladder, hours, f"repair:{repair_id}")

    in_seasons = [each for each in differences if each.total is Total.SEASON]
    rows = [{"season_id": each.season_id, "asset_id": each.scope, "hours": each.hours_before} for each in in_seasons]
    _copy(conn, repair_id, "season_totals", rows)
    db.execute(
        conn,
        """INSERT INTO season_totals
           SELECT season_id, scope, hours_after FROM jsonb_populate_recordset(NULL::repair_differences, %(rows)s)
           ON CONFLICT (season_id, asset_id) DO UPDATE SET hours = excluded.hours""",
        rows=db.jsonb(in_seasons),
    )

    reward_ids = {reward_id for each in differences for reward_id in each.reward_ids}
    paid = _paid_to(conn, [each.user_id for each in differences if each.user_id and each.reward_ids])
    _copy(conn, repair_id, "rewards", [reward for reward in paid if reward.reward_id in reward_ids])
    rewards.take_back_points(conn, clock, list(reward_ids))


def _of_users(conn: Connection, reset: bool) -> list[Difference]:
    wrong = db.fetch_all(
        conn,
        _Recounted,
        f"""SELECT standing.*, coalesce(summed, 0) AS recounted FROM ({levels.OF_LADDER}) standing
            LEFT JOIN (SELECT user_id, star_id AS scope, sum(hours) AS summed FROM exhibitions GROUP BY 1, 2) sums
                USING (user_id, scope)
            WHERE total <> coalesce(summed, 0) AND (summed IS NOT NULL OR %(reset)s) ORDER BY user_id, scope""",
        reset=reset,
        ladder=Ladder.USER_HOURS,
    )
    paid: dict[Holder, list[RewardJob]] = defaultdict(list)
    for reward in _paid_to(conn, [standing.user_id for standing in wrong if standing.user_id]):
        paid[Holder(reward.user_id, reward.scope)].append(reward)
    ruleset = rules.current(conn, Ladder.USER_HOURS)
    found = []
    for standing in wrong:
        level = levels.corrected_level(ruleset, standing, standing.recounted)
        overcounted = standing.recounted < standing.total
        unearned = [r for r in paid[Holder(standing.user_id, standing.scope)] if overcounted and r.milestone > level]
        found.append(_of_standing(Total.USER, standing, standing.recounted, level, unearned))
    return found


def _in_seasons(conn: Connection, reset: bool) -> list[Difference]:
    return db.fetch_all(
        conn,
        Difference,
        """SELECT 'SEASON' AS total, season_id, asset_id AS scope, coalesce(hours, 0) AS hours_before,
                  coalesce(summed, 0) AS hours_after
           FROM season_totals FULL JOIN (SELECT season_id, asset_id, sum(hours) AS summed FROM exhibitions
                                         WHERE season_id IS NOT NULL GROUP BY 1, 2) sums USING (season_id, asset_id)
           WHERE coalesce(hours, 0) <> coalesce(summed, 0) AND (summed IS NOT NULL OR %(reset)s)
           ORDER BY season_id, asset_id""",
        reset=reset,
    )


def _in_lifetimes(conn: Connection, in_seasons: Sequence[Difference]) -> list[Difference]:
    """A lifetime may reach back before any loaded exhibition, so it is not recounted. It moves with its seasons."""
    changes: dict[str, Decimal] = defaultdict(Decimal)
    for each in in_seasons:
        changes[each.scope] += each.hours_after - each.hours_before
    ruleset = rules.current(conn, Ladder.ASSET_HOURS)
    found = []
    for standing in db.fetch_all(
        conn,
        Standing,
        f"""SELECT * FROM ({levels.OF_LADDER}) standing
            WHERE user_id IS NULL AND scope = ANY (%(assets)s::text[]) ORDER BY scope""",
        ladder=Ladder.ASSET_HOURS,
        assets=[asset_id for asset_id, change in changes.items() if change],
    ):
        hours = max(ZERO, standing.total + changes[standing.scope])
        found.append(_of_standing(Total.LIFETIME, standing, hours, levels.corrected_level(ruleset, standing, hours)))
    return found


def _of_standing(
    total: Total, standing: Standing, hours: Decimal, level: int, unearned: Sequence[RewardJob] = ()
) -> Difference:
    return Difference(
        total=total,
        user_id=standing.user_id,
        scope=standing.scope,
        hours_before=standing.total,
        hours_after=hours,
        level_before=standing.level,
        level_after=level,
        reward_ids=[reward.reward_id for reward in unearned],
        points_back=sum(reward.points for reward in unearned),
    )


def _paid_to(conn: Connection, user_ids: Sequence[int]) -> list[RewardJob]:
    return reward_queries.delivered_to(conn, user_ids, RewardSource.EXHIBITION_LEVEL)


def _copy(conn: Connection, repair_id: int, table: str, rows: Sequence[object]) -> None:
    copies = ((repair_id, table, db.jsonb(row)) for row in rows)
    db.copy_rows(conn, "repair_copies (repair_id, table_name, copy)", copies)
