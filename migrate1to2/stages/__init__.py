"""The stages, in order. A new one is a `steps.Stage` listed here, with its queries in `source`."""

from migrate1to2.stages import (
    accounting,
    balances,
    chains,
    dramas,
    kyc,
    levels,
    preflight,
    products,
    users,
    verification,
)

COPYING = [
    users.STAGE,
    chains.STAGE,
    balances.STAGE,
    levels.STAGE,
    kyc.STAGE,
    dramas.STAGE,
    products.STAGE,
]
CHECKS = [verification.books_hold, *accounting.CHECKS, *(check for stage in COPYING for check in stage.checks)]
STAGES = [preflight.STAGE, *COPYING, verification.stage(CHECKS)]
