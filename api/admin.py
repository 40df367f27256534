"""The process that staff call. It is apart from the app's, so that a slow report cannot stall users."""

from fastapi import FastAPI

from api.admin_routes import (
    approval,
    audit,
    auth,
    comment,
    delivery,
    drama,
    exhibition,
    holding,
    kyc,
    ledger,
    level,
    migrate1to2,
    partner,
    payment,
    points,
    product,
    reward,
    settings,
    spending,
    staff,
    statement,
    subtitle,
    treasury,
    user,
    vault,
    video,
    vip,
    webhook,
    workflow,
)
from api.build import build_api
from api.console.app import mount_console
from api.gauges import DeploymentGauges
from lumbung.features import load_every_feature
from lumbung.runtime import Runtime

ROUTERS = [
    approval.router,
    audit.router,
    auth.router,
    delivery.router,
    holding.router,
    exhibition.router,
    kyc.router,
    migrate1to2.router,
    ledger.router,
    level.router,
    partner.router,
    points.router,
    payment.router,
    product.router,
    reward.router,
    settings.router,
    spending.router,
    staff.router,
    statement.router,
    treasury.router,
    user.router,
    webhook.router,
    vault.router,
    vip.router,
    comment.router,
    drama.router,
    subtitle.router,
    video.router,
    workflow.router,
]


def create_admin(runtime: Runtime) -> FastAPI:
    load_every_feature()
    api = build_api(runtime, "Lumbung admin API", ROUTERS, for_mobile_app=False)
    api.state.private_gauges = DeploymentGauges(runtime)
    mount_console(api, runtime, ROUTERS)
    return api
