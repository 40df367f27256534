from datetime import datetime, timedelta
from enum import auto
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from lumbung.core import refs
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Id, Input, Record, UnixTime, Url
from lumbung.dramas.catalogue.schemas import EpisodeRef
from lumbung.providers.vod import Stream, UploadGrant

UPLOAD_PATIENCE = timedelta(hours=2)

TRANSCODE_PATIENCE = timedelta(hours=24)


class VideoStatus(Choice):
    UPLOADING = auto()
    TRANSCODING = auto()
    READY = auto()
    FAILED = auto()
    ABANDONED = auto()


class VideoRef(Input):
    video_id: refs.Video[Id]


class VideoSearch(Window):
    drama_id: refs.Drama[Id] | None = None
    episode_id: refs.Episode[Id] | None = None
    status: VideoStatus | None = None
    in_old_account: bool | None = None


class Video(Record):
    video_id: refs.Video[int]
    drama_id: refs.Drama[int]
    episode_id: refs.Episode[int]
    episode_no: int
    in_use: bool
    erased_from_id: refs.Video[int] | None
    vod_id: str | None
    in_old_account: bool
    status: VideoStatus
    status_since: UnixTime
    error: str | None
    streams: list[Stream]
    duration_seconds: int | None
    cover_url: Url | None
    created_at: UnixTime

    def is_overdue(self, now: datetime) -> bool:
        waited = now - self.status_since
        if self.status is VideoStatus.UPLOADING:
            return waited >= UPLOAD_PATIENCE
        return self.status is VideoStatus.TRANSCODING and waited >= TRANSCODE_PATIENCE


VIDEO_BYTES_MAX = 5_000_000_000  # what VOD's storage takes in one PUT
VIDEO_EXTENSIONS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".mpg", ".ts", ".wmv")


def _names_a_video(file_name: str) -> str:
    if not file_name.lower().endswith(VIDEO_EXTENSIONS):
        raise ValueError(f"must end in one of {' '.join(VIDEO_EXTENSIONS)}")
    return file_name


class NewUpload(EpisodeRef):
    file_name: Annotated[str, StringConstraints(max_length=255), AfterValidator(_names_a_video)] = "video.mp4"


class UploadTicket(UploadGrant):
    video_id: refs.Video[int]
