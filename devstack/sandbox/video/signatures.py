"""Checks of the two signatures that Alibaba Cloud asks for."""

import hashlib
import hmac
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from lumbung.providers import oss

API_ALGORITHM = "ACS3-HMAC-SHA256"
CLOCK_SKEW_SECONDS = 900


def api_signature(secret: str, query: Mapping[str, str], signed_headers: Mapping[str, str], body: bytes) -> str:
    names = sorted(signed_headers)
    canonical = "\n".join(
        [
            "POST",
            "/",
            "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items())),
            "".join(f"{name}:{signed_headers[name]}\n" for name in names),
            ";".join(names),
            hashlib.sha256(body).hexdigest(),
        ]
    )
    text = f"{API_ALGORITHM}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
    return hmac.digest(secret.encode(), text.encode(), "sha256").hex()


def api_call_is_signed(
    key_id: str, secret: str, query: Mapping[str, str], headers: Mapping[str, str], body: bytes
) -> bool:
    given = _authorization(headers)
    signed_headers = {name: headers.get(name, "") for name in given.get("SignedHeaders", "").split(";")}
    return (
        given.get("Credential") == key_id
        and "x-acs-action" in signed_headers
        and given.get("Signature") == api_signature(secret, query, signed_headers, body)
    )


def upload_is_signed(
    credentials: oss.Credentials, path: str, query: Mapping[str, str], headers: Mapping[str, str], now: datetime
) -> bool:
    """In the address, as we presign it, or in a header, as Alibaba's storage SDK does."""
    given = {**headers, **query}
    in_header = _authorization(headers)
    key_id, _, scope = (in_header.get("Credential") or given.get("x-oss-credential", "")).partition("/")
    try:
        signed_at = datetime.strptime(given["x-oss-date"], oss.TIME_FORMAT).replace(tzinfo=UTC)
        expires_at = signed_at + timedelta(seconds=int(given.get("x-oss-expires", CLOCK_SKEW_SECONDS)))
    except (KeyError, ValueError, OverflowError):
        return False
    unsigned_query = {name: value for name, value in query.items() if name != "x-oss-signature"}
    expected = oss.sign_put(credentials.secret, scope, given["x-oss-date"], path, unsigned_query, headers)
    return (
        (key_id, given.get("x-oss-security-token")) == (credentials.key_id, credentials.token)
        and (in_header.get("Signature") or given.get("x-oss-signature")) == expected
        and now <= expires_at
    )


def _authorization(headers: Mapping[str, str]) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=([^,\s]*)", headers.get("authorization", "")))
