from api.features import ApiFeature
from api.migrate1to2 import admin_routes
from api.migrate1to2.screens import SCREENS
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    admin_routers=[admin_routes.router],
    screens=SCREENS,
    menu=[Section(Group.SYSTEM, "Import", "import/report import/inventory import/notes import/blocks import/list")],
)
