from api.features import ApiFeature
from api.screens.directories import Directory
from api.screens.kinds import Group, Section
from api.vaults import admin_routes, app_routes
from api.vaults.screens import SCREENS

FEATURE = ApiFeature(
    app_routers=[app_routes.router],
    admin_routers=[admin_routes.router],
    screens=SCREENS,
    directories=[Directory("vault", "vault/detail", "vault_id")],
    menu=[Section(Group.CUSTOMERS, "Vaults", "vault/list vault/mass-changes")],
)
