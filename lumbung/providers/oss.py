"""Version 4 signatures of Alibaba Cloud's object storage, where VOD has files uploaded."""

import hashlib
import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

ALGORITHM = "OSS4-HMAC-SHA256"
TIME_FORMAT = "%Y%m%dT%H%M%SZ"


@dataclass(frozen=True)
class Credentials:
    key_id: str
    secret: str = field(repr=False)
    token: str | None = field(default=None, repr=False)


def sign_put(
    secret: str, scope: str, signed_at: str, path: str, query: Mapping[str, str], headers: Mapping[str, str]
) -> str:
    """`path` is /bucket/key, and header names are in lower case."""
    signed = sorted(name for name in headers if name in ("content-type", "content-md5") or name.startswith("x-oss-"))
    header_lines = "".join(f"{name}:{headers[name]}\n" for name in signed)
    canonical = "\n".join(["PUT", quote(path), _encode(query), header_lines, "", "UNSIGNED-PAYLOAD"])
    key = f"aliyun_v4{secret}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    text = "\n".join([ALGORITHM, signed_at, scope, hashlib.sha256(canonical.encode()).hexdigest()])
    return hmac.digest(key, text.encode(), "sha256").hex()


def presign_put(
    credentials: Credentials,
    *,
    endpoint: str,
    region: str,
    bucket: str,
    key: str,
    content_type: str,
    now: datetime,
    lifetime_seconds: int,
) -> str:
    """An address that takes one plain PUT with this Content-Type. `now` is in UTC."""
    signed_at, scope = now.strftime(TIME_FORMAT), f"{now:%Y%m%d}/{region}/oss/aliyun_v4_request"
    query = {
        "x-oss-signature-version": ALGORITHM,
        "x-oss-date": signed_at,
        "x-oss-expires": str(lifetime_seconds),
        "x-oss-credential": f"{credentials.key_id}/{scope}",
    }
    if credentials.token:
        query["x-oss-security-token"] = credentials.token
    headers = {"content-type": content_type}
    query["x-oss-signature"] = sign_put(credentials.secret, scope, signed_at, f"/{bucket}/{key}", query, headers)
    return f"{_bucket_url(endpoint, bucket)}/{quote(key)}?{_encode(query)}"


def _bucket_url(endpoint: str, bucket: str) -> str:
    parts = urlsplit(endpoint if "://" in endpoint else f"https://{endpoint}")
    try:
        ip_address(parts.hostname or "")
    except ValueError:
        return f"{parts.scheme}://{bucket}.{parts.netloc}"
    return f"{parts.scheme}://{parts.netloc}/{bucket}"


def _encode(query: Mapping[str, str]) -> str:
    return "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in sorted(query.items()))
