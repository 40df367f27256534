from api.features import ApiFeature
from api.loyalty.directories import DIRECTORIES
from api.loyalty.exhibitions import admin_routes as exhibitions_admin_routes
from api.loyalty.exhibitions import app_routes as exhibitions_app_routes
from api.loyalty.growth import admin_routes as growth_admin_routes
from api.loyalty.growth import app_routes as growth_app_routes
from api.loyalty.levels import admin_routes as levels_admin_routes
from api.loyalty.partners import admin_routes as partners_admin_routes
from api.loyalty.partners import partner_routes as partners_partner_routes
from api.loyalty.points import admin_routes as points_admin_routes
from api.loyalty.points import app_routes as points_app_routes
from api.loyalty.points import partner_routes as points_partner_routes
from api.loyalty.rewards import admin_routes as rewards_admin_routes
from api.loyalty.rewards import app_routes as rewards_app_routes
from api.loyalty.screens import SCREENS
from api.loyalty.spending import admin_routes as spending_admin_routes
from api.loyalty.spending import app_routes as spending_app_routes
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    app_routers=[
        exhibitions_app_routes.router,
        growth_app_routes.router,
        partners_partner_routes.router,
        points_app_routes.router,
        points_partner_routes.router,
        rewards_app_routes.router,
        spending_app_routes.router,
    ],
    admin_routers=[
        exhibitions_admin_routes.router,
        growth_admin_routes.router,
        levels_admin_routes.router,
        partners_admin_routes.router,
        points_admin_routes.router,
        rewards_admin_routes.router,
        spending_admin_routes.router,
    ],
    screens=SCREENS,
    directories=DIRECTORIES,
    menu=[
        Section(
            Group.ENGAGEMENT,
            "Growth",
            "level/ladders track/list tier/list level/standings level/changes rebuild/list",
        ),
        Section(Group.ENGAGEMENT, "Rewards", "reward/list resource/list resource-group/list"),
        Section(
            Group.ENGAGEMENT,
            "Points and gifts",
            "points/log points/by-reason points/by-source gift/list gift/history game/history",
        ),
        Section(Group.ENGAGEMENT, "Exhibitions", "exhibition/list season/list repair/list"),
        Section(Group.SYSTEM, "Partners", "partner/list"),
    ],
)
