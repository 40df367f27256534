from api.features import ApiFeature
from api.screens.directories import Directory
from api.screens.kinds import Group, Section
from api.wallet import admin_routes, app_routes, export_routes
from api.wallet.screens import SCREENS

FEATURE = ApiFeature(
    app_routers=[app_routes.router, export_routes.router],
    admin_routers=[admin_routes.router],
    screens=SCREENS,
    directories=[Directory("entry", "ledger/list", "entry_id")],
    menu=[Section(Group.FINANCE, "Ledger", "ledger/list")],
)
