from sqlalchemy import false

from api.screens.directories import Directory
from lumbung.staff import scope
from lumbung.staff.permissions import Permission

DIRECTORIES = [
    Directory(
        "user",
        "user/detail",
        "user_id",
        rows="SELECT id AS key, nickname AS name FROM users",
        visible=lambda admin: [scope.visible(admin, "key") if Permission.USER_READ in admin.permissions else false()],
        picked_with=[Permission.USER_READ],
        found_by="user/list",
        shows_key=True,
    ),
    Directory("kyc", "kyc/detail", "kyc_id"),
]
