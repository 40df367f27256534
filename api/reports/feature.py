from api.features import ApiFeature
from api.reports import admin_routes
from api.reports.screens import SCREENS
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    admin_routers=[admin_routes.router],
    screens=SCREENS,
    menu=[Section(Group.FINANCE, "Daily figures", "report/daily")],
)
