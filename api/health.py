from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from api.calls import Anyone
from lumbung import db
from lumbung.records import Record

router = APIRouter(tags=["health"])


class Health(Record):
    status: str = "OK"


@router.get("/healthz")
async def alive() -> Health:
    """The process is running."""
    return Health()


@router.get("/readyz")
def ready(call: Anyone) -> Health:
    """Postgres and Redis answer. Temporal is left out, because no request waits for it."""
    with call.begin() as conn:
        db.execute(conn, "SELECT")
    call.runtime.token_redis.ping()
    call.runtime.redis.ping()
    return Health()


@router.get("/metrics", include_in_schema=False)
def metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
