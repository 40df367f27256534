from api.accounts import (
    admin_routes,
    app_routes,
    cancel_page,
    note_routes,
    profile_routes,
    restriction_screens,
    safety_routes,
    screens,
)
from api.accounts.directories import DIRECTORIES
from api.accounts.kyc import admin_routes as kyc_admin_routes
from api.accounts.kyc import app_routes as kyc_app_routes
from api.features import ApiFeature
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    app_routers=[
        app_routes.router,
        safety_routes.router,
        kyc_app_routes.router,
        profile_routes.router,
        cancel_page.router,
    ],
    admin_routers=[admin_routes.router, kyc_admin_routes.router, note_routes.router],
    screens=[*screens.SCREENS, *restriction_screens.SCREENS],
    directories=DIRECTORIES,
    menu=[Section(Group.QUEUES, "KYC", "kyc/list"), Section(Group.CUSTOMERS, "Users", "user/list")],
)
