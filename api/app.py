"""The process that the mobile app, partners and providers call."""

from fastapi import FastAPI

from api.app_routes import (
    asset,
    content,
    files,
    holding,
    kyc,
    product,
    profile,
    reward,
    treasury,
    twilio,
    user,
    vault,
    vip,
)
from api.build import build_api
from lumbung.runtime import Runtime

ROUTERS = [
    asset.router,
    content.router,
    files.router,
    holding.router,
    kyc.router,
    product.router,
    reward.router,
    profile.router,
    twilio.router,
    treasury.router,
    user.router,
    vault.router,
    vip.router,
]


def create_app(runtime: Runtime) -> FastAPI:
    return build_api(runtime, "Lumbung app API", ROUTERS, for_mobile_app=True)
