"""The one list of features, lowest layer first."""

from lumbung.accounts import feature as accounts
from lumbung.content import feature as content
from lumbung.core import feature as core
from lumbung.dramas import feature as dramas
from lumbung.ledger import feature as ledger
from lumbung.loyalty import feature as loyalty
from lumbung.messaging import feature as messaging
from lumbung.payments import feature as payments
from lumbung.proof import feature as proof
from lumbung.reports import feature as reports
from lumbung.savings import feature as savings
from lumbung.staff import feature as staff
from lumbung.treasury import feature as treasury
from lumbung.vaults import feature as vaults
from lumbung.wallet import feature as wallet

FEATURES = [
    core.FEATURE,
    ledger.FEATURE,
    messaging.FEATURE,
    accounts.FEATURE,
    staff.FEATURE,
    wallet.FEATURE,
    treasury.FEATURE,
    reports.FEATURE,
    loyalty.FEATURE,
    content.FEATURE,
    dramas.FEATURE,
    payments.FEATURE,
    savings.FEATURE,
    vaults.FEATURE,
    proof.FEATURE,
]
