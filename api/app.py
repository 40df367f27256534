"""The process that the mobile app, partners and providers call."""

from fastapi import FastAPI

from api.app_routes import (
    asset,
    content,
    drama,
    exhibition,
    files,
    growth,
    holding,
    kyc,
    payment,
    points,
    product,
    profile,
    reward,
    spending,
    treasury,
    twilio,
    user,
    vault,
    video_callbacks,
    vip,
)
from api.build import build_api
from api.partner_routes import moemoepoint, partner
from lumbung.runtime import Runtime

ROUTERS = [
    asset.router,
    content.router,
    exhibition.router,
    files.router,
    holding.router,
    growth.router,
    kyc.router,
    moemoepoint.router,
    partner.router,
    points.router,
    payment.router,
    product.router,
    profile.router,
    reward.router,
    spending.router,
    twilio.router,
    treasury.router,
    user.router,
    vault.router,
    vip.router,
    drama.router,
    video_callbacks.router,
]


def create_app(runtime: Runtime) -> FastAPI:
    return build_api(runtime, "Lumbung app API", ROUTERS, for_mobile_app=True)
