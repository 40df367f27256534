from api.features import ApiFeature
from api.savings.holdings import admin_routes as holdings_admin_routes
from api.savings.holdings import app_routes as holdings_app_routes
from api.savings.products import admin_routes as products_admin_routes
from api.savings.products import app_routes as products_app_routes
from api.savings.screens import SCREENS
from api.savings.vip import admin_routes as vip_admin_routes
from api.savings.vip import app_routes as vip_app_routes
from api.screens.directories import Directory
from api.screens.kinds import Group, Section
from lumbung.staff.permissions import Permission

FEATURE = ApiFeature(
    app_routers=[holdings_app_routes.router, products_app_routes.router, vip_app_routes.router],
    admin_routers=[holdings_admin_routes.router, products_admin_routes.router, vip_admin_routes.router],
    screens=SCREENS,
    directories=[
        Directory("holding", "holding/detail", "holding_id"),
        Directory(
            "product",
            "product/detail",
            "product_id",
            rows="SELECT id AS key, title AS name FROM products",
            picked_with=(Permission.PRODUCT_MANAGE, Permission.HOLDING_READ),
        ),
    ],
    menu=[
        Section(Group.CUSTOMERS, "Savings", "holding/list vip/list vip/changes vip/value-log"),
        Section(Group.FINANCE, "Products", "product/list"),
    ],
)
