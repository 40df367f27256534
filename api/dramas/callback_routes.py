"""VOD and GhostCut call these. Each commits a wake-up, and the workflow then reads the truth from the provider."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field, ValidationError

from api.bodies import RawBody
from api.calls import Anyone, Done
from lumbung.core.errors import InvalidRequest, NotFound
from lumbung.dramas.subtitles import jobs, orders
from lumbung.dramas.videos import service as videos
from lumbung.providers import ghostcut, vod

router = APIRouter(include_in_schema=False)


class VodEvent(BaseModel):
    video_id: str = Field("", alias="VideoId", pattern="^[A-Za-z0-9_-]{0,64}$")  # some events concern no video


@router.post(vod.CALLBACK_PATH)
def vod_event(body: RawBody, call: Anyone) -> Done:
    config = call.runtime.config
    if config.vod is None:
        raise NotFound
    vod.check_callback(config.vod, config.public_url, call.request.headers, call.clock.wall())
    try:
        event = VodEvent.model_validate_json(body)
    except ValidationError:
        raise InvalidRequest("The callback does not describe an event.") from None
    with call.begin() as conn:
        videos.note_event(conn, event.video_id)
    return Done()


@router.post(f"{orders.CALLBACK_PATH}/{{reference}}")
def ghostcut_result(reference: UUID, body: RawBody, call: Anyone) -> Done:
    config = call.runtime.config.ghostcut
    if config is None:
        raise NotFound
    work = ghostcut.read_callback(config, body, call.request.headers.get("callback-sign", ""))
    with call.begin() as conn:
        jobs.note_callback(conn, call.clock, reference, work)
    return Done()
