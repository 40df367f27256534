from typing import Annotated

from fastapi import APIRouter, Query, Response

from api.calls import Anyone, SignedInUser
from lumbung.core.records import BIGINT_MAX
from lumbung.proof import service
from lumbung.proof.schemas import Proof, SnapshotChoice, Transparency

router = APIRouter(tags=["treasury"])

SnapshotInQuery = Annotated[int | None, Query(ge=1, le=BIGINT_MAX, description="The newest, unless one is named.")]
# Briefly, so that a cached copy is seldom older than a holder's proof.
CACHED = {"Cache-Control": "public, max-age=15"}


@router.post("/v1/treasury/proof")
def read_proof(body: SnapshotChoice, call: SignedInUser) -> Proof:
    """Shows that what the holder was owed is in the total of `/transparency.json`. Check it on the device."""
    with call.begin_on_replica() as conn:
        return service.proof_for(conn, call.user_id, body.snapshot_id)


@router.get("/transparency.json")
def read_transparency(call: Anyone, response: Response, snapshot_id: SnapshotInQuery = None) -> Transparency:
    """What is owed, the cash and the held money at a daily snapshot. `/transparency` is the same as a page."""
    response.headers.update(CACHED | {"Access-Control-Allow-Origin": "*"})
    with call.begin_on_replica() as conn:
        return service.published(conn, snapshot_id, history=service.HISTORY_MAX)
