"""The growth tracks as the app shows them. Nothing that is switched off or inactive appears here."""

from collections.abc import Sequence

from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.core.money import ZERO
from lumbung.core.paging import Page, PageRequest
from lumbung.loyalty.growth import tracks
from lumbung.loyalty.growth.errors import TrackSwitchedOff
from lumbung.loyalty.growth.schemas import LevelGuide, TierGuide, TrackGuide, TrackLook, TrackOverview
from lumbung.loyalty.growth.tracks import TrackSettings
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import queries, rules, tiers
from lumbung.loyalty.levels.schemas import Holder, LevelChange
from lumbung.loyalty.rewards import groups, resources
from lumbung.loyalty.rewards import queries as reward_views
from lumbung.loyalty.rewards.resources import Resource, ResourceType
from lumbung.loyalty.rewards.schemas import RewardSource


def overview(conn: Connection, user_id: int) -> list[TrackOverview]:
    return _standings(conn, user_id, tracks.active(conn))


def profile(conn: Connection, user_id: int) -> list[TrackLook]:
    users.require_active(conn, user_id)
    public = [each for each in tracks.active(conn) if each.on_profile]
    return [TrackLook.model_validate(dict(track)) for track in _standings(conn, user_id, public)]


def history(conn: Connection, user_id: int, track: Ladder | None, page: PageRequest) -> Page[LevelChange]:
    shown = [each.track for each in tracks.active(conn) if track in (None, each.track)]
    return queries.changes_of(conn, user_id, shown, page)


def guide(conn: Connection, track: Ladder) -> TrackGuide:
    if not (settings := tracks.get(conn, track)).active:
        raise TrackSwitchedOff
    ruleset, track_tiers = rules.current(conn, track), tiers.search(conn, track, active=True)
    rewards = groups.by_id(conn, {rule.group_id for rule in ruleset.levels} | {tier.group_id for tier in track_tiers})
    looks = resources.by_id(conn, [resource_id for tier in track_tiers for resource_id in tier.look])
    return TrackGuide(
        **dict(settings),
        version=ruleset.version,
        levels=[LevelGuide(**dict(rule), reward=rewards.get(rule.group_id)) for rule in ruleset.levels],
        tiers=[
            TierGuide(
                **dict(tier),
                frame=looks.get(tier.frame_id) or _blank(ResourceType.AVATAR_FRAME),
                badge=looks.get(tier.badge_id) or _blank(ResourceType.BADGE),
                reward=rewards.get(tier.group_id),
            )
            for tier in track_tiers
        ],
    )


def _standings(conn: Connection, user_id: int, shown: Sequence[TrackSettings]) -> list[TrackOverview]:
    pending = reward_views.undelivered_by_scope(conn, user_id, [RewardSource.GROWTH_LEVEL, RewardSource.GROWTH_TIER])
    every_tier = tiers.search(conn, None, active=True)
    found = []
    for settings in shown:
        track, ruleset = settings.track, rules.current(conn, settings.track)
        progress = queries.progress(conn, ruleset, Holder(user_id))
        rule = ruleset.rule_of(progress.level)
        tier = next((t for t in every_tier if t.track is track and t.min_level <= progress.level <= t.max_level), None)
        looks = resources.by_id(conn, tier.look) if tier else {}
        found.append(
            TrackOverview(
                **dict(settings),
                **dict(progress),
                level_name=rule.name if rule else None,
                current_threshold=rule.threshold if rule else None if progress.level else ZERO,
                tier_id=tier.tier_id if tier else None,
                tier=tier.name if tier else None,
                frame=looks.get(tier.frame_id) if tier else None,
                badge=looks.get(tier.badge_id) if tier else None,
                pending_rewards=pending.get(track, 0),
            )
        )
    return found


def _blank(of_type: ResourceType) -> Resource:
    """The guide's `frame` and `badge` are never null."""
    return Resource(resource_id=0, type=of_type, name="", image_url=None, active=False)
