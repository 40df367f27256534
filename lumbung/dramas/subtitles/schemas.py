from datetime import datetime, timedelta
from enum import auto
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, StringConstraints, model_validator

from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.languages import Language
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Id, Input, Record, UnixTime, Url


class SubtitleOrigin(Choice):
    UPLOAD = auto()
    JOB = auto()
    IMPORT = auto()


class Subtitle(Record):
    language: str
    url: Url
    origin: SubtitleOrigin


SEND_PATIENCE = timedelta(hours=1)

WORK_PATIENCE = timedelta(hours=24)

_Percent = Annotated[int, Field(strict=True, ge=0, le=100)]


class JobKind(Choice):
    TRANSLATE = auto()
    ERASE = auto()


class JobStatus(Choice):
    QUEUED = auto()
    SUBMITTING = auto()
    UNCONFIRMED = auto()  # the order may have reached GhostCut, so it is never sent again
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CANCELLED = auto()


AWAITING_RESULT = {JobStatus.RUNNING, JobStatus.FAILED}  # a failed work that is redone at GhostCut can succeed


class EraseOrder(RepeatableRequest):
    episode_id: refs.Episode[Id]
    source_language: Language
    top_percent: _Percent = Field(50, description="Where the band of the picture that holds the text begins.")
    bottom_percent: _Percent = 100
    redo: bool = Field(False, description="Pay again for work that has already succeeded on this video.")

    @model_validator(mode="after")
    def _band_has_height(self) -> Self:
        if self.top_percent >= self.bottom_percent:
            raise ValueError("top_percent must be less than bottom_percent")
        return self


class TranslateOrder(EraseOrder):
    target_language: Language
    from_speech: bool = Field(False, description="Transcribe the sound instead of reading the text on the screen.")

    @model_validator(mode="after")
    def _speech_is_not_translated(self) -> Self:
        if self.from_speech and self.source_language != self.target_language:
            raise ValueError("speech is only transcribed, so target_language must be source_language")
        return self


class JobRef(Input):
    job_id: refs.Serial[Id]


class WorkLink(JobRef):
    work_id: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[0-9]{1,19}$")]


class JobSearch(Window):
    episode_id: refs.Episode[Id] | None = None
    kind: JobKind | None = None
    status: JobStatus | None = None


class Job(Record):
    job_id: refs.Serial[int]
    reference: UUID = Field(exclude=True)
    kind: JobKind
    episode_id: refs.Episode[int]
    video_id: refs.Video[int]
    source_url: Url
    source_language: str
    target_language: str | None
    from_speech: bool
    top_percent: int
    bottom_percent: int
    status: JobStatus
    status_since: UnixTime
    work_id: str | None
    error: str | None
    result_video_id: refs.Video[int] | None
    created_by: refs.Admin[int]
    created_at: UnixTime

    @property
    def awaits_result(self) -> bool:
        return self.work_id is not None and self.status in AWAITING_RESULT

    def is_overdue(self, now: datetime) -> bool:
        if self.status is JobStatus.QUEUED:
            return now - self.created_at >= SEND_PATIENCE
        return self.status is JobStatus.RUNNING and now - self.status_since >= WORK_PATIENCE


class JobOrdered(Record):
    job_id: refs.Serial[int]
