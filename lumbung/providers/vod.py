"""Alibaba Cloud's ApsaraVideo VOD (API 2017-03-21), through its official SDK."""

import base64
import hashlib
import hmac
import json
import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from enum import auto
from typing import IO, Any
from urllib.parse import urlsplit

import httpx
from pydantic import Field

from lumbung.core.clock import Clock
from lumbung.core.errors import Fault, Unauthenticated
from lumbung.core.provider_config import VodConfig
from lumbung.core.records import Choice, Record, UnixTime, Url
from lumbung.providers import oss

CALLBACK_PATH = "/callbacks/vod"
CALLBACK_AGE_MAX_SECONDS = 300
CREDENTIALS_SECONDS = 3000
TIMEOUT_MILLISECONDS = 10_000
UPLOAD_TIMEOUT_SECONDS = 60  # of silence, not for the whole file
UPLOAD_CONTENT_TYPE = "application/octet-stream"
DEFINITIONS_BEST_FIRST = ("4K", "2K", "OD", "HD", "SD", "LD", "FD")


class VodFault(Fault):
    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class VodState(Choice):
    UPLOADING = auto()
    PROCESSING = auto()
    PLAYABLE = auto()
    FAILED = auto()
    BLOCKED = auto()
    MISSING = auto()


# A status that is not here is never taken for success.
_STATES = {
    "Uploading": VodState.UPLOADING,
    "UploadFail": VodState.UPLOADING,
    "Normal": VodState.PLAYABLE,
    "TranscodeFail": VodState.FAILED,
    "Blocked": VodState.BLOCKED,
}
_STATES_BY_ERROR = {
    "InvalidVideo.NotFound": VodState.MISSING,
    "InvalidVideo.NoneStream": VodState.FAILED,
    "Forbidden.AliyunVoDEncryption": VodState.FAILED,
    "Forbidden.IllegalStatus": VodState.PROCESSING,
}


class Stream(Record):
    definition: str
    url: Url
    format: str | None = None
    width: int | None = None
    height: int | None = None


class VodVideo(Record):
    state: VodState
    streams: list[Stream] = Field(default_factory=list)
    duration_seconds: int | None = None
    cover_url: str | None = None


class UploadGrant(Record):
    """Either PUT the file to `upload_url` with `upload_headers`, or give the last two to Alibaba's upload SDK."""

    vod_id: str
    upload_url: Url
    upload_headers: dict[str, str]
    expires_at: UnixTime
    upload_address: str
    upload_auth: str


def upload_origin(config: VodConfig) -> str:
    """Where uploads go, as a content security policy names it. VOD picks the bucket, and so the host, for each."""
    api = urlsplit(config.url)
    return "https://*.aliyuncs.com" if api.netloc.endswith(".aliyuncs.com") else f"{api.scheme}://{api.netloc}"


def best_first(streams: list[Stream]) -> list[Stream]:
    ranks = {definition: rank for rank, definition in enumerate(DEFINITIONS_BEST_FIRST)}
    return sorted(streams, key=lambda stream: (ranks.get(stream.definition, len(ranks)), stream.format != "mp4"))


def callback_signature(callback_url: str, timestamp: str, key: str) -> str:
    return hashlib.md5(f"{callback_url}|{timestamp}|{key}".encode()).hexdigest()


def check_callback(config: VodConfig, public_url: str, headers: Mapping[str, str], now: datetime) -> None:
    timestamp = headers.get("x-vod-timestamp", "")
    callback_url = public_url + CALLBACK_PATH
    expected = callback_signature(callback_url, timestamp, config.callback_key.get_secret_value())
    signed = hmac.compare_digest(headers.get("x-vod-signature", "").lower().encode(), expected.encode())
    fresh = re.fullmatch("[0-9]{1,12}", timestamp) and abs(now.timestamp() - int(timestamp)) <= CALLBACK_AGE_MAX_SECONDS
    if not (signed and fresh):
        raise Unauthenticated("The callback's signature is wrong or too old.")


class Vod:
    def __init__(self, config: VodConfig, clock: Clock) -> None:
        # The SDK is slow to import, and most processes never call VOD.
        from alibabacloud_tea_openapi.models import Config
        from alibabacloud_vod20170321 import client, models

        endpoint = urlsplit(config.url)
        self._config, self._clock, self._models = config, clock, models
        self._client = client.Client(
            Config(
                access_key_id=config.access_key_id,
                access_key_secret=config.access_key_secret.get_secret_value(),
                region_id=config.region,
                endpoint=endpoint.netloc,
                protocol=endpoint.scheme,
                connect_timeout=TIMEOUT_MILLISECONDS,
                read_timeout=TIMEOUT_MILLISECONDS,
            )
        )

    def create_upload(self, title: str, file_name: str) -> UploadGrant:
        request = self._models.CreateUploadVideoRequest(
            title=title, file_name=file_name, template_group_id=self._config.template_group_id
        )
        return self._grant(self._call("create_upload_video", request))

    def refresh_upload(self, vod_id: str) -> UploadGrant:
        return self._grant(self._call("refresh_upload_video", self._models.RefreshUploadVideoRequest(video_id=vod_id)))

    def upload(self, grant: UploadGrant, file: IO[bytes]) -> None:
        try:
            reply = httpx.put(
                grant.upload_url, content=file, headers=grant.upload_headers, timeout=UPLOAD_TIMEOUT_SECONDS
            )
        except httpx.HTTPError as error:
            raise VodFault(f"The upload to VOD broke off ({type(error).__name__}).") from None
        if not reply.is_success:
            raise VodFault(f"VOD's storage answered the upload with {reply.status_code}.")

    def inspect(self, vod_id: str) -> VodVideo:
        try:
            status = self._call("get_video_info", self._models.GetVideoInfoRequest(video_id=vod_id)).video.status
            if (state := _STATES.get(status, VodState.PROCESSING)) is not VodState.PLAYABLE:
                return VodVideo(state=state)
            reply = self._call("get_play_info", self._models.GetPlayInfoRequest(video_id=vod_id, formats="mp4,m3u8"))
        except VodFault as fault:
            if fault.code not in _STATES_BY_ERROR:
                raise
            return VodVideo(state=_STATES_BY_ERROR[fault.code])
        streams = [
            Stream(
                definition=info.definition, url=info.play_url, format=info.format, width=info.width, height=info.height
            )
            for info in reply.play_info_list.play_info
        ]
        return VodVideo(
            state=VodState.PLAYABLE if streams else VodState.FAILED,
            streams=best_first(streams),
            duration_seconds=math.ceil(float(reply.video_base.duration or 0)) or None,
            cover_url=reply.video_base.cover_url or None,
        )

    def check(self) -> None:
        """Only a call that is well signed learns that a video does not exist."""
        self.inspect("0" * 32)

    def _call(self, action: str, request: object) -> Any:
        try:
            return getattr(self._client, action)(request).body
        except Exception as error:
            # The SDK's errors share no base class, and their messages quote the request.
            code = getattr(error, "code", None)
            if isinstance(code, str) and re.fullmatch(r"[A-Z][A-Za-z.]{1,60}", code):
                raise VodFault(f"VOD refused {action} with {code}.", code) from None
            raise VodFault(f"VOD did not answer {action} ({type(error).__name__}).") from None

    def _grant(self, reply: Any) -> UploadGrant:
        address, auth = (json.loads(base64.b64decode(part)) for part in (reply.upload_address, reply.upload_auth))
        now = self._clock.wall()
        upload_url = oss.presign_put(
            oss.Credentials(auth["AccessKeyId"], auth["AccessKeySecret"], auth["SecurityToken"]),
            endpoint=address["Endpoint"],
            region=auth.get("Region") or self._config.region,
            bucket=address["Bucket"],
            key=address["FileName"],
            content_type=UPLOAD_CONTENT_TYPE,
            now=now,
            lifetime_seconds=CREDENTIALS_SECONDS,
        )
        return UploadGrant(
            vod_id=reply.video_id,
            upload_url=upload_url,
            upload_headers={"Content-Type": UPLOAD_CONTENT_TYPE},
            expires_at=now + timedelta(seconds=CREDENTIALS_SECONDS),
            upload_address=reply.upload_address,
            upload_auth=reply.upload_auth,
        )
