from functools import partial

from api.screens import words
from api.screens.kinds import NEW_SECRET, Action, Caution, Page, Screen, Table, saved_with_notice, status_in
from lumbung.loyalty.rewards.schemas import RewardJob, RewardStatus

_named = partial(Page, heading=lambda record: record.name)
_on_partner = partial(Action, about="partner_id", subject="partner/detail")
_GIFT_NOTICE = "A higher price or a lower share is announced and starts a day later. Until then the old one applies."


def _retried(reward: RewardJob) -> str:
    if reward.status is RewardStatus.DELIVERED:
        return "The reward is delivered."
    if reward.status is RewardStatus.REVERSED:
        return Caution("Nothing changed: the reward has been reversed.")
    return Caution(f"The reward is still not delivered: {reward.problem or 'it waits its turn'}.")


SCREENS: list[Screen] = [
    Table("level/ladders", "Rules", columns="ladder, version, levels, saved_by, saved_at", opens="level/rules"),
    Page(
        "level/rules",
        "Rules",
        about="ladder version",
        heading=lambda rules: f"{words.choice(rules.ladder)}, version {rules.version}",
        buttons="level/save-rules rebuild/start",
        parts="level/versions",
    ),
    Table(
        "level/versions", "Versions", about="ladder", columns="version, levels, saved_by, saved_at", opens="level/rules"
    ),
    Action(
        "level/save-rules",
        "Edit the rules",
        about="ladder",
        subject="level/rules",
        edits=True,
        then="level/rules",
        done="Saved. Levels that users hold stay as they are until a rebuild.",
    ),
    Table("level/standings", "Standings", about="user_id", columns="ladder, user_id, scope, level, total"),
    Table(
        "level/changes",
        "Level changes",
        about="user_id",
        columns="created_at as Time, ladder, user_id, scope, from_level, to_level, total, cause",
    ),
    Table("track/list", "Tracks", columns="name, track, active, on_profile, sort_weight", opens="track/detail"),
    _named("track/detail", "Track", about="track", buttons="track/update"),
    Action("track/update", "Edit", about="track", subject="track/detail", edits=True),
    Table(
        "tier/list",
        "Tiers",
        columns="name, track, min_level as From level, max_level as To level, active, "
        "frame_name as Frame, frame_active, badge_name as Badge, badge_active",
        opens="tier/detail",
        buttons="tier/create",
    ),
    _named(
        "tier/detail",
        "Tier",
        about="tier_id",
        columns="track, min_level as From level, max_level as To level, active, "
        "frame_name as Frame, frame_active, badge_name as Badge, badge_active, group_id",
        buttons="tier/update tier/delete",
    ),
    Action("tier/create", "New tier", leads_with="track name"),
    Action("tier/update", "Edit", about="tier_id", subject="tier/detail", edits=True),
    Action(
        "tier/delete", "Delete", about="tier_id", subject="tier/detail", grave=True, then="tier/list", done="Deleted."
    ),
    Table(
        "rebuild/list",
        "Rebuilds",
        columns="rebuild_id, ladder, status, examined, changed, requested_by, requested_at",
        opens="rebuild/detail",
        buttons="rebuild/start",
    ),
    Page(
        "rebuild/detail", "Rebuild", about="rebuild_id", workflow="rebuild-{rebuild_id}", changing=status_in("RUNNING")
    ),
    Action("rebuild/start", "Rebuild levels", carries="ladder", then="rebuild/detail", done="The rebuild has begun."),
    Table(
        "reward/list",
        "Rewards earned",
        about="user_id",
        columns="reward_id, user_id, status, source, scope, milestone, group_name as Bundle, points, earned_at",
        opens="reward/detail",
    ),
    Page("reward/detail", "Reward", about="reward_id", buttons="reward/retry", workflow="reward-{reward_id}"),
    Action(
        "reward/retry",
        "Try now",
        about="reward_id",
        offered=status_in("PENDING", "FAILED"),
        at_once=True,
        done=_retried,
    ),
    Table("reward/inventory", "Inventory", about="user_id", columns="name, type, acquired_at, expires_at"),
    Table(
        "resource/list", "Resources", columns="name, type, active", opens="resource/detail", buttons="resource/create"
    ),
    _named("resource/detail", "Resource", about="resource_id", buttons="resource/update"),
    Action("resource/create", "New resource"),
    Action("resource/update", "Edit", about="resource_id", subject="resource/detail", edits=True),
    Table(
        "resource-group/list",
        "Groups",
        columns="name, items",
        opens="resource-group/detail",
        buttons="resource-group/create",
    ),
    _named("resource-group/detail", "Group", about="group_id", buttons="resource-group/update"),
    Action("resource-group/create", "New group"),
    Action("resource-group/update", "Edit", about="group_id", subject="resource-group/detail", edits=True),
    Table(
        "points/log",
        "Points",
        about="user_id",
        columns="created_at as Time, user_id, reason, delta, source_app, ref as Reference, note",
        buttons="points/adjust",
    ),
    Table("points/by-reason", "Points by reason", about="user_id", columns="reason, entries, added, taken, net"),
    Table(
        "points/by-source",
        "Points by source",
        about="user_id",
        columns="source_app as Source, entries, added, taken, net",
    ),
    Page("points/balance", "Points held", about="user_id", columns="balance"),
    Action(
        "points/adjust",
        "Adjust points",
        about="user_id",
        intro="A negative change takes points away.",
        done=lambda reply: f"The points are adjusted. The user now has {reply.balance:,}.",
    ),
    Table(
        "gift/list",
        "Gifts",
        columns="name, price, receiver_share, sort_weight, on_sale, upcoming as Changes announced",
        opens="gift/detail",
        buttons="gift/create",
    ),
    _named("gift/detail", "Gift", about="gift_id", buttons="gift/update", intro=_GIFT_NOTICE),
    Action("gift/create", "New gift"),
    Action(
        "gift/update",
        "Edit",
        about="gift_id",
        subject="gift/detail",
        edits=True,
        intro=_GIFT_NOTICE,
        done=saved_with_notice,
    ),
    Table(
        "gift/history",
        "Gifts sent",
        about="user_id",
        columns="created_at as Time, name as Gift, sender_id, receiver_id, quantity, currency, paid, received",
    ),
    Table(
        "game/history",
        "Game spending",
        about="user_id",
        columns="created_at as Time, user_id, game, ref as Reference, currency, amount",
    ),
    Table(
        "exhibition/list",
        "Exhibitions",
        about="user_id",
        columns="recorded_at, user_id, star_id, asset_id, hours, season_id, source_app, source_id",
    ),
    Table("season/list", "Seasons", opens="season/totals", row_buttons="season/close"),
    Table("season/totals", "Hours in the season", about="season_id"),
    Action(
        "season/close",
        "Close the season",
        about="season_id",
        offered=lambda season: not season.closed_at,
        grave=True,
        done=lambda season: f"Season {season.season_id} is closed.",
    ),
    Table(
        "repair/list",
        "Repairs",
        columns="repair_id, status, reason, approval_id, requested_by, requested_at",
        opens="repair/detail",
        buttons="repair/start",
    ),
    Page(
        "repair/detail",
        "Repair",
        about="repair_id",
        parts="repair/preview",
        workflow="repair-{repair_id}",
        changing=status_in("PREVIEWING"),
    ),
    Table("repair/preview", "Differences", about="repair_id", empty="No differences so far."),
    Action("repair/start", "Recount hours", then="repair/detail", done="The recount has begun."),
    Table(
        "partner/list",
        "Partners",
        columns="name, client_id as Client id, awarder as Awards points, game as Runs games, active, created_at",
        opens="partner/detail",
        buttons="partner/create",
    ),
    Page(
        "partner/detail",
        "Partner",
        about="partner_id",
        heading=lambda partner: partner.name,
        columns="client_id as Client id, awarder as Awards points, game as Runs games, active, created_at",
        buttons="partner/update partner/rotate-secret",
    ),
    Action("partner/create", "New partner", reveals="client_id client_secret", then="partner/detail", done=NEW_SECRET),
    _on_partner("partner/update", "Edit", edits=True),
    _on_partner("partner/rotate-secret", "New secret", grave=True, reveals="client_id client_secret", done=NEW_SECRET),
]
