from fastapi import APIRouter

from api.calls import Anyone
from lumbung.languages import Language
from lumbung.records import Input
from lumbung.settings.content import AppContent, content_for

router = APIRouter(prefix="/v1/content", tags=["content"])


class Reader(Input):
    language: Language | None = None


@router.post("/get")
def get_content(body: Reader, call: Anyone) -> AppContent:
    """Needs no sign-in. `en-GB` falls back to `en`, and then to the default language."""
    return content_for(call.runtime, body.language)
