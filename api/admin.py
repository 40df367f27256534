"""The process that staff call. It is apart from the app's, so that a slow report cannot stall users."""

from fastapi import FastAPI

from api.build import build_api
from api.catalog import ADMIN_ROUTERS, SCREENS
from api.console.app import mount_console
from api.exports import export_router
from api.gauges import DeploymentGauges
from api.health import gauge_reader
from api.screens.kinds import Action
from lumbung.core.runtime import Runtime

EXPORTS = export_router(
    ADMIN_ROUTERS, changing={f"/v1/admin/{name}" for name, screen in SCREENS.items() if isinstance(screen, Action)}
)


def create_admin(runtime: Runtime) -> FastAPI:
    routers = [*ADMIN_ROUTERS, EXPORTS]
    api = build_api(runtime, "Lumbung admin API", routers, for_mobile_app=False)
    api.state.private_gauges = gauge_reader(DeploymentGauges(runtime))
    mount_console(api, runtime, routers)
    return api
