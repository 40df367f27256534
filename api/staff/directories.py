from api.screens.directories import Directory
from lumbung.core import sql
from lumbung.staff import scope
from lumbung.staff.permissions import Permission

DIRECTORIES = [
    Directory(
        "admin",
        "staff/detail",
        "admin_id",
        rows="SELECT id AS key, username AS name FROM admins",
        picked_with=(Permission.STAFF_MANAGE, Permission.AUDIT_READ),
    ),
    Directory(
        "role",
        "role/detail",
        "name",
        rows="SELECT name AS key, name FROM roles",
        picked_with=[Permission.STAFF_MANAGE],
        has_text_keys=True,
    ),
    Directory("setting", "setting/get", "key"),
    Directory(
        "approval",
        "approval/detail",
        "approval_id",
        rows="SELECT id AS key, '' AS name, permission, user_id FROM approvals",
        visible=lambda admin: [scope.visible(admin), sql.column("permission").in_([*map(str, admin.permissions)])],
    ),
]
