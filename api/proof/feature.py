from api.features import ApiFeature
from api.proof import admin_routes, app_routes, page
from api.proof.screens import SCREENS
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    app_routers=[app_routes.router, page.router],
    admin_routers=[admin_routes.router],
    screens=SCREENS,
    menu=[Section(Group.FINANCE, "Proof", "snapshot/list wind-down/list")],
)
