"""What has become of a job's work at GhostCut, and keeping its result."""

from collections.abc import Callable
from tempfile import TemporaryFile

from lumbung.core import db
from lumbung.core.runtime import Runtime
from lumbung.dramas.errors import InvalidSubtitles
from lumbung.dramas.subtitles import jobs, reading
from lumbung.dramas.subtitles import service as subtitles
from lumbung.dramas.subtitles.orders import open_ghostcut
from lumbung.dramas.subtitles.schemas import AWAITING_RESULT, Job, JobStatus, SubtitleOrigin
from lumbung.dramas.videos import service as videos
from lumbung.dramas.videos.uploads import open_vod
from lumbung.providers.ghostcut import GhostCut, ResultUnusable, Work
from lumbung.providers.vod import VodState

ERASED_BYTES_MAX = 2_000_000_000


def find_finished(runtime: Runtime, job_id: int) -> tuple[Job, Work | None]:
    """The job, and its work if that has a result to keep. A work that has failed fails the job."""
    job = _read(runtime, job_id)
    if not (job.awaits_result and job.work_id):
        return job, None
    work = open_ghostcut(runtime).find(job.work_id)
    if work is None:
        problem = "GhostCut does not know this work."
    elif work.url and work.url != job.source_url:
        problem = "This work at GhostCut is for another video."
    elif work.failed:
        problem = work.describe_failure()
    else:
        return job, work if work.succeeded else None
    _end(runtime, job, JobStatus.FAILED, problem)
    return _read(runtime, job_id), None


def save_subtitles(runtime: Runtime, job_id: int) -> Job:
    return _keep(runtime, job_id, _keep_subtitles)


def copy_erased_video(runtime: Runtime, job_id: int) -> Job:
    return _keep(runtime, job_id, _keep_video)


def _keep(runtime: Runtime, job_id: int, keep: Callable[[Runtime, GhostCut, Job, Work], None]) -> Job:
    # Asked for again, since the result's addresses must not pass through a workflow's history.
    job, work = find_finished(runtime, job_id)
    if work:
        try:
            keep(runtime, open_ghostcut(runtime), job, work)
        except (ResultUnusable, InvalidSubtitles) as error:
            _end(runtime, job, JobStatus.FAILED, f"GhostCut's result could not be used. {error}")
    return _read(runtime, job_id)


def _keep_subtitles(runtime: Runtime, client: GhostCut, job: Job, work: Work) -> None:
    """Results are copied at once, since nothing says how long GhostCut keeps them."""
    target = job.target_language or job.source_language
    # A language that was not asked for is a by-product: it is optional, and replaces nothing.
    urls = {job.source_language: work.source_srt_url}
    if target != job.source_language:
        urls[target] = work.target_srt_url
    keys = {
        language: subtitles.store_file(runtime.files, b"".join(client.download(url, reading.BYTES_MAX)), language)
        for language, url in urls.items()
        if url or language == target
    }
    with runtime.engine.begin() as conn:
        if jobs.move(conn, runtime.clock, job.job_id, AWAITING_RESULT, JobStatus.SUCCEEDED):
            for language, key in keys.items():
                subtitles.attach(
                    conn, runtime.clock, job.episode_id, language, key, SubtitleOrigin.JOB, replace=language == target
                )


def _keep_video(runtime: Runtime, client: GhostCut, job: Job, work: Work) -> None:
    """Uploads the erased copy to VOD as a new video of the episode. VOD's own upload by URL is not in every region."""
    vod = open_vod(runtime)
    with runtime.engine.begin() as conn:
        begun_vod_id = videos.detail(conn, job.result_video_id).vod_id if job.result_video_id else None
    if begun_vod_id is None or vod.inspect(begun_vod_id).state is VodState.UPLOADING:
        with TemporaryFile() as file:
            file.writelines(client.download(work.video_url, ERASED_BYTES_MAX))
            if begun_vod_id:
                grant = vod.refresh_upload(begun_vod_id)
            else:
                grant = vod.create_upload(f"Episode {job.episode_id}, erased", "video.mp4")
                if not _claim_upload(runtime, job, grant.vod_id):
                    return
            file.seek(0)
            vod.upload(grant, file)
    _end(runtime, job, JobStatus.SUCCEEDED)


def _claim_upload(runtime: Runtime, job: Job, vod_id: str) -> bool:
    """Commits before the file is sent, so that a repeated step does not have a second copy transcoded."""
    with runtime.engine.begin() as conn:
        current = jobs.detail(conn, job.job_id, lock=True)
        if current.result_video_id or current.status not in AWAITING_RESULT:
            return False
        video_id = videos.add(conn, runtime.clock, job.episode_id, vod_id, erased_from_id=job.video_id)
        sql = "UPDATE subtitle_jobs SET result_video_id = %(video_id)s WHERE id = %(id)s"
        db.execute(conn, sql, video_id=video_id, id=job.job_id)
    return True


def _read(runtime: Runtime, job_id: int) -> Job:
    with runtime.engine.begin() as conn:
        return jobs.detail(conn, job_id)


def _end(runtime: Runtime, job: Job, status: JobStatus, error: str | None = None) -> None:
    with runtime.engine.begin() as conn:
        jobs.move(conn, runtime.clock, job.job_id, AWAITING_RESULT, status, error)
