from api.features import ApiFeature
from api.screens.kinds import Group, Section
from api.staff import admin_routes, approval_routes, audit_routes, setting_routes, sign_in_routes
from api.staff.directories import DIRECTORIES
from api.staff.screens import SCREENS

FEATURE = ApiFeature(
    admin_routers=[
        admin_routes.router,
        approval_routes.router,
        audit_routes.router,
        setting_routes.router,
        sign_in_routes.router,
    ],
    screens=SCREENS,
    directories=DIRECTORIES,
    menu=[
        Section(Group.QUEUES, "Approvals", "approval/list"),
        Section(Group.SYSTEM, "Settings", "setting/list"),
        Section(Group.SYSTEM, "Admins and roles", "staff/list role/list"),
        Section(Group.SYSTEM, "Audit log", "audit/list"),
    ],
)
