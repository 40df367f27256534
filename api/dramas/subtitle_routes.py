from typing import Annotated

from fastapi import APIRouter, Query

from api.bodies import RAW_UPLOAD, Upload
from api.calls import AdminCall, Done, Outcome, needs
from lumbung.core.languages import Language
from lumbung.core.paging import Items, Listing
from lumbung.core.records import BIGINT_MAX
from lumbung.dramas.catalogue.schemas import EpisodeRef
from lumbung.dramas.subtitles import jobs, orders
from lumbung.dramas.subtitles import service as subtitles
from lumbung.dramas.subtitles.schemas import (
    EraseOrder,
    Job,
    JobOrdered,
    JobRef,
    JobSearch,
    Subtitle,
    TranslateOrder,
    WorkLink,
)
from lumbung.staff.permissions import Permission

router = APIRouter(tags=["drama"])

Editor = Annotated[AdminCall, needs(Permission.DRAMA_MANAGE)]


class SubtitleRef(EpisodeRef):
    language: Language


@router.post("/files/subtitle", openapi_extra=RAW_UPLOAD)
def upload_subtitle(
    episode_id: Annotated[int, Query(ge=1, le=BIGINT_MAX)], language: Language, content: Upload, call: Editor
) -> Done:
    """SRT, WebVTT, ASS, SSA or SBV, up to 1 MB. It is stored as SRT, and replaces that language's file."""
    key = subtitles.store_file(call.runtime.files, content, language)
    with call.begin() as conn:
        subtitles.attach_upload(conn, call.clock, call.admin, episode_id, language, key)
    return Done()


@router.post("/v1/admin/subtitle/list")
def list_subtitles(body: EpisodeRef, call: Editor) -> Items[Subtitle]:
    with call.begin() as conn:
        return Items(items=subtitles.of_episode(conn, call.runtime.files, body.episode_id))


@router.post("/v1/admin/subtitle/delete")
def delete_subtitle(body: SubtitleRef, call: Editor) -> Outcome:
    with call.begin() as conn:
        return Outcome(changed=subtitles.remove(conn, call.clock, call.admin, body.episode_id, body.language))


@router.post("/v1/admin/subtitle-job/translate")
def translate(body: TranslateOrder, call: Editor) -> JobOrdered:
    """Orders an SRT file in `target_language` from GhostCut, which bills for it."""
    orders.require_providers(call.runtime.config, body)
    return call.idempotent(body, JobOrdered, lambda conn, _: jobs.order(conn, call.clock, call.admin, body))


@router.post("/v1/admin/subtitle-job/erase")
def erase(body: EraseOrder, call: Editor) -> JobOrdered:
    """Orders a copy of the video without its burnt-in text from GhostCut, which bills for it."""
    orders.require_providers(call.runtime.config, body)
    return call.idempotent(body, JobOrdered, lambda conn, _: jobs.order(conn, call.clock, call.admin, body))


@router.post("/v1/admin/subtitle-job/list")
def list_jobs(body: JobSearch, call: Editor) -> Listing[Job]:
    with call.begin() as conn:
        return jobs.search(conn, body)


@router.post("/v1/admin/subtitle-job/detail")
def job_detail(body: JobRef, call: Editor) -> Job:
    with call.begin() as conn:
        return jobs.detail(conn, body.job_id)


@router.post("/v1/admin/subtitle-job/recheck")
def recheck_job(body: JobRef, call: Editor) -> Job:
    """Has the workflow ask about the work again. It orders nothing."""
    with call.begin() as conn:
        return jobs.recheck(conn, body.job_id)


@router.post("/v1/admin/subtitle-job/link")
def link_work(body: WorkLink, call: Editor) -> Job:
    """Gives an unconfirmed or failed job the id of its work in GhostCut's console."""
    with call.begin() as conn:
        return jobs.link_work(conn, call.clock, call.admin, body)


@router.post("/v1/admin/subtitle-job/cancel")
def cancel_job(body: JobRef, call: Editor) -> Job:
    """Lets the same work be ordered again. It stops nothing at GhostCut."""
    with call.begin() as conn:
        return jobs.cancel(conn, call.clock, call.admin, body.job_id)
