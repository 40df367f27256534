from functools import partial

from api.screens import words
from api.screens.directories import Directory
from lumbung.staff.permissions import Permission

# The VIP tiers, which are a setting, have badges and rewards too.
_picked = partial(Directory, picked_with=(Permission.LOYALTY_MANAGE, Permission.SETTINGS_MANAGE))
_resource = partial(_picked, page="resource/detail", argument="resource_id")
_RESOURCES = "SELECT id AS key, name || CASE WHEN active THEN '' ELSE ' (inactive)' END AS name FROM resources"

DIRECTORIES = [
    _resource("resource", rows=_RESOURCES),
    _resource("badge", rows=f"{_RESOURCES} WHERE type = 'BADGE'"),
    _resource("frame", rows=f"{_RESOURCES} WHERE type = 'AVATAR_FRAME'"),
    _picked(
        "reward_group",
        "resource-group/detail",
        "group_id",
        rows="SELECT id AS key, name FROM resource_groups",
        logged_as="resource_group",
    ),
    Directory("ladder", "level/rules", "ladder", spelt=words.choice),
    Directory("track", "track/detail", "track", spelt=words.choice),
    Directory(
        "tier",
        "tier/detail",
        "tier_id",
        rows="SELECT id AS key, name || ' (' || lower(track) || ')' AS name FROM level_tiers",
        picked_with=[Permission.LOYALTY_READ],
    ),
    Directory("rebuild", "rebuild/detail", "rebuild_id"),
    Directory("repair", "repair/detail", "repair_id"),
    Directory("partner", "partner/detail", "partner_id", rows="SELECT id AS key, name FROM partners"),
    Directory("gift", "gift/detail", "gift_id", rows="SELECT id AS key, name FROM gifts"),
    Directory(
        "sent_gift",
        rows="SELECT DISTINCT send_id AS key, name FROM sent_gifts JOIN gifts ON gifts.id = gift_id",
        shows_key=True,
        booked_as="gift",
    ),
    Directory("game", rows="SELECT id AS key, game AS name FROM game_spends", shows_key=True),
    Directory("reward", "reward/detail", "reward_id"),
    Directory("season", "season/totals", "season_id"),
]
