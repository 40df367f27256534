"""The one list of features with routes, in the order of the console's menu."""

from api.accounts import feature as accounts
from api.content import feature as content
from api.core import feature as core
from api.dramas import feature as dramas
from api.loyalty import feature as loyalty
from api.messaging import feature as messaging
from api.migrate1to2 import feature as migrate1to2
from api.payments import feature as payments
from api.proof import feature as proof
from api.reports import feature as reports
from api.savings import feature as savings
from api.staff import feature as staff
from api.treasury import feature as treasury
from api.vaults import feature as vaults
from api.wallet import feature as wallet

FEATURES = [
    accounts.FEATURE,
    messaging.FEATURE,
    staff.FEATURE,
    treasury.FEATURE,
    proof.FEATURE,
    reports.FEATURE,
    wallet.FEATURE,
    payments.FEATURE,
    vaults.FEATURE,
    savings.FEATURE,
    loyalty.FEATURE,
    dramas.FEATURE,
    content.FEATURE,
    core.FEATURE,
    migrate1to2.FEATURE,
]

APP_ROUTERS = [router for feature in FEATURES for router in feature.app_routers]
ADMIN_ROUTERS = [router for feature in FEATURES for router in feature.admin_routers]
SCREENS = {screen.name: screen for feature in FEATURES for screen in feature.screens}
