"""What a drama's pages ask for while they send its pictures and videos. A video goes straight to the provider."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from api.console import entries, links, problems
from api.console.visits import OwnForm, SignedIn
from api.errors import as_refusal
from lumbung.core.errors import NotFound

router = APIRouter()

PAGES = (links.url("drama/detail"), links.url("episode/detail"))  # only these may reach the provider
_OPERATIONS = {
    "files/drama-picture",
    "drama/update",
    "episode/create",
    "video/upload",
    "video/renew-upload",
    "video/recheck",
}


@router.post("/{module}/{verb}/json")
def run(module: str, verb: str, visit: SignedIn, sent: OwnForm) -> Response:
    """The operation's reply, or a `message` in plain words. A field that is not sent is left out, not emptied."""
    if (name := f"{module}/{verb}") not in _OPERATIONS:
        raise NotFound
    fields = [field for field in visit.operation(name).fields if field.name in sent.entries]
    try:
        reply = visit.ask(name, entries.read(fields, sent.entries, visit), sent.content)
    except ValidationError as error:
        found = problems.of_error(error, fields, sent.entries)
        return JSONResponse({"message": " ".join(f"{each.label}: {each.message}" for each in found)}, 400)
    except Exception as error:
        refusal = as_refusal(error)
        return JSONResponse({"message": refusal.message, "name": refusal.name}, refusal.status)
    return JSONResponse(reply.model_dump(mode="json"))
