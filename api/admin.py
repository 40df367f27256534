"""The process that staff call. It is apart from the app's, so that a slow report cannot stall users."""

from fastapi import FastAPI

from api.admin_routes import (
    approval,
    auth,
    kyc,
    product,
    reward,
    treasury,
    vault,
)
from api.build import build_api
from lumbung.runtime import Runtime

ROUTERS = [
    approval.router,
    auth.router,
    kyc.router,
    product.router,
    reward.router,
    treasury.router,
    vault.router,
]


def create_admin(runtime: Runtime) -> FastAPI:
    return build_api(runtime, "Lumbung admin API", ROUTERS, for_mobile_app=False)
