from functools import partial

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
    _picked("reward_group", "resource-group/detail", "group_id", rows="SELECT id AS key, name FROM resource_groups"),
    Directory("reward", "reward/detail", "reward_id"),
    Directory("season", "season/totals", "season_id"),
]
