from typing import Annotated

from fastapi import APIRouter, Query

from api.console.names import DIRECTORIES
from api.console.visits import SignedIn
from lumbung.core.errors import Forbidden

SUGGESTIONS_MAX = 12

router = APIRouter()


@router.get("/pick")
def suggest(visit: SignedIn, kind: str, q: Annotated[str, Query(max_length=200)] = "") -> list[tuple[str, str]]:
    """The keys and names that match what an admin is typing."""
    if kind not in DIRECTORIES or not visit.names.may_pick(kind):
        raise Forbidden
    directory, text = DIRECTORIES[kind], q.replace("\0", "").strip()
    if not directory.found_by:
        return [(str(key), name) for key, name in visit.names.search(kind, text, SUGGESTIONS_MAX)]
    rows = visit.ask(directory.found_by, {"query": text, "limit": SUGGESTIONS_MAX}).items if text else []
    keys = [getattr(row, directory.argument) for row in rows]
    visit.names.load(kind, keys)
    return [(str(key), visit.names.of(kind, key)) for key in keys]
