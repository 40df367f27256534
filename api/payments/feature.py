from api.features import ApiFeature
from api.payments import admin_routes, app_routes
from api.payments.screens import SCREENS
from api.screens.directories import Directory
from api.screens.kinds import Group, Section

FEATURE = ApiFeature(
    app_routers=[app_routes.router],
    admin_routers=[admin_routes.router],
    screens=SCREENS,
    directories=[
        Directory("topup", "topup/detail", "order_no"),
        Directory("withdrawal", "withdrawal/detail", "order_no"),
    ],
    menu=[
        Section(Group.QUEUES, "Withdrawals", "withdrawal/list"),
        Section(Group.QUEUES, "Suspense", "payment/list"),
        Section(Group.CUSTOMERS, "Top-ups", "topup/list"),
        Section(Group.FINANCE, "Treasury", "payment/queues"),
    ],
)
