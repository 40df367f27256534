from api.features import ApiFeature
from api.screens.directories import Directory
from api.screens.kinds import Group, Section
from api.treasury import (
    admin_routes,
    app_routes,
    held_routes,
    screens,
    statement_routes,
    statement_screens,
    webhook_routes,
)

FEATURE = ApiFeature(
    app_routers=[app_routes.router],
    admin_routers=[admin_routes.router, held_routes.router, statement_routes.router, webhook_routes.router],
    screens=[*screens.SCREENS, *statement_screens.SCREENS],
    directories=[
        Directory("operation", "treasury/operation", "operation_id", booked_as="treasury"),
        Directory("webhook", "webhook/detail", "webhook_id"),
    ],
    menu=[
        Section(Group.QUEUES, "Statements", "statement/list"),
        Section(
            Group.FINANCE,
            "Treasury",
            "treasury/coverage held/summary treasury/operations treasury/falling-due "
            "treasury/coverage-history treasury/checks",
        ),
        Section(Group.SYSTEM, "Webhooks", "webhook/list webhook/deliveries"),
    ],
)
