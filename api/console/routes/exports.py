"""A list's Download CSV button."""

from fastapi import APIRouter, Response

from api.console import panels
from api.console.visits import SignedIn
from api.screens.kinds import Page
from lumbung.core.errors import NotFound

router = APIRouter()


@router.get("/{module}/{verb}/export")
def export(module: str, verb: str, visit: SignedIn) -> Response:
    name = f"{module}/{verb}/export"
    if name not in visit.call.request.app.state.operations:
        raise NotFound("There is no such page.")
    file: Response = panels.load(visit, Page(name, "Export"), visit.query).reply
    return file
