"""A total and a level on a ladder. Every change of level passes through here, to be logged and rewarded."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.loyalty.ladders import TRACKS, Ladder
from lumbung.loyalty.levels import rules, tiers
from lumbung.loyalty.levels.rules import Rules
from lumbung.loyalty.levels.schemas import Gain, Holder, Standing
from lumbung.loyalty.levels.tiers import Tier
from lumbung.loyalty.rewards import inventory
from lumbung.loyalty.rewards import service as rewards
from lumbung.loyalty.rewards.inventory import Grant
from lumbung.loyalty.rewards.schemas import Earned, RewardSource

# A total stops here, so that one absurd total cannot fail a batch of everyone's.
TOTAL_MAX = Decimal(10**22 - 1)
# For a feature that compares a ladder's standings with its own records.
OF_LADDER = "SELECT * FROM standings WHERE ladder = %(ladder)s"


class _Move(NamedTuple):
    standing: Standing
    from_level: int
    to_level: int
    total: Decimal
    cause: str


def climb(
    conn: Connection, clock: Clock, ladder: Ladder, gains: Sequence[Gain], *, rewarded: bool = True
) -> dict[Holder, Standing]:
    """Adds the gains in order. No level falls here, even under stricter rules. The caller counts each gain once."""
    ruleset = rules.lock(conn, ladder)
    held = lock(conn, ladder, [gain.holder for gain in gains])
    moves: list[_Move] = []
    for holder, amount, cause in gains:
        standing = held[holder]
        standing.total = min(TOTAL_MAX, standing.total + amount)
        moves += _move(standing, max(standing.level, ruleset.level_at(standing.total)), cause)
    _store(conn, clock, ruleset, list(held.values()), moves)
    if rewarded:
        _reward(conn, clock, ruleset, [(move.standing, move.from_level, move.to_level) for move in moves])
    return held


def relevel(conn: Connection, clock: Clock, ruleset: Rules, batch: Sequence[Standing], cause: str) -> int:
    """Sets each level to what the rules say, up or down, and returns how many changed. Nothing is taken back."""
    moves = [move for standing in batch for move in _move(standing, ruleset.level_at(standing.total), cause)]
    _store(conn, clock, ruleset, [move.standing for move in moves], moves)
    if ruleset.ladder in TRACKS:
        # Also grants what has since been added to levels and tiers that were passed long ago.
        _reward(conn, clock, ruleset, [(standing, 0, standing.level) for standing in batch])
        _top_up_looks(conn, clock, ruleset.ladder, batch)
    else:
        _reward(conn, clock, ruleset, [(move.standing, move.from_level, move.to_level) for move in moves])
    return len(moves)


def correct(conn: Connection, clock: Clock, ladder: Ladder, totals: dict[Holder, Decimal], cause: str) -> None:
    """Replaces totals, and lowers the levels that they no longer reach."""
    ruleset = rules.lock(conn, ladder)
    held = lock(conn, ladder, totals)
    moves: list[_Move] = []
    for holder, standing in held.items():
        level = corrected_level(ruleset, standing, totals[holder])
        standing.total = totals[holder]
        moves += _move(standing, level, cause)
    _store(conn, clock, ruleset, list(held.values()), moves)


def corrected_level(ruleset: Rules, standing: Standing, total: Decimal) -> int:
    return min(standing.level, ruleset.level_at(total)) if total < standing.total else standing.level


def lock(conn: Connection, ladder: Ladder, holders: Iterable[Holder]) -> dict[Holder, Standing]:
    """Creates the missing standings and locks them all, in key order."""
    distinct = set(holders)
    locked = db.fetch_all(
        conn,
        Standing,
        """INSERT INTO standings (user_id, scope, ladder)
           SELECT *, %(ladder)s FROM unnest(%(users)s::bigint[], %(scopes)s::text[]) given (user_id, scope)
           ORDER BY user_id, scope COLLATE "C"
           ON CONFLICT (user_id, ladder, scope) DO UPDATE SET level = standings.level RETURNING *""",
        ladder=ladder,
        users=[holder.user_id for holder in distinct],
        scopes=[holder.scope for holder in distinct],
    )
    return {Holder(standing.user_id, standing.scope): standing for standing in locked}


def count(conn: Connection, ladder: Ladder) -> int:
    return int(db.scalar(conn, "SELECT count(*) FROM standings WHERE ladder = %(ladder)s", ladder=ladder))


def lock_batch(conn: Connection, ladder: Ladder, after_id: int, size: int) -> list[Standing]:
    """The next standings by id, locked in the same order as `lock` takes."""
    return db.fetch_all(
        conn,
        Standing,
        """SELECT * FROM standings WHERE id = ANY (ARRAY(
               SELECT id FROM standings WHERE ladder = %(ladder)s AND id > %(after_id)s ORDER BY id LIMIT %(size)s))
           ORDER BY user_id, scope FOR NO KEY UPDATE""",
        ladder=ladder,
        after_id=after_id,
        size=size,
    )


def _move(standing: Standing, level: int, cause: str) -> list[_Move]:
    was, standing.level = standing.level, level
    return [] if was == level else [_Move(standing, was, level, standing.total, cause)]


def _store(conn: Connection, clock: Clock, ruleset: Rules, changed: list[Standing], moves: list[_Move]) -> None:
    db.update_rows(conn, "standings", changed, ("total", "level"))
    if moves:
        now = clock.now()
        db.copy_rows(
            conn,
            "level_changes (standing_id, from_level, to_level, total, cause, rule_version, created_at)",
            [(move.standing.id, *move[1:], ruleset.version, now) for move in moves],
        )


def _reward(conn: Connection, clock: Clock, ruleset: Rules, crossings: list[tuple[Standing, int, int]]) -> None:
    if not crossings:
        return
    on_track = ruleset.ladder in TRACKS
    track_tiers = tiers.search(conn, ruleset.ladder, active=True) if on_track else []
    earned = [reward for crossing in crossings for reward in _earned(ruleset, track_tiers, *crossing)]
    (rewards.award if on_track else rewards.award_points)(conn, clock, earned)


def _top_up_looks(conn: Connection, clock: Clock, track: Ladder, batch: Sequence[Standing]) -> None:
    """A tier's reward is earned once, so a frame or a badge that it lacked at the time is handed over here."""
    grants = [
        Grant(standing.user_id, resource_id, None)
        for tier in tiers.search(conn, track, active=True)
        for resource_id in tier.look
        for standing in batch
        if standing.user_id and standing.level >= tier.min_level
    ]
    inventory.add(conn, clock, grants)


def _earned(ruleset: Rules, track_tiers: list[Tier], standing: Standing, above: int, up_to: int) -> Iterator[Earned]:
    if (user_id := standing.user_id) is None:
        return
    for rule in ruleset.levels[above:up_to]:
        if rule.group_id:
            yield Earned(user_id, RewardSource.GROWTH_LEVEL, rule.level, ruleset.ladder, rule.group_id)
        if rule.points:
            yield Earned(user_id, RewardSource.EXHIBITION_LEVEL, rule.level, standing.scope, points=rule.points)
    for tier in track_tiers:
        if above < tier.min_level <= up_to:
            yield Earned(user_id, RewardSource.GROWTH_TIER, tier.tier_id, ruleset.ladder, tier.group_id, tier.look)
