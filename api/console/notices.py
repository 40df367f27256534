"""What a form did: done once however often it is sent, and told on the next page."""

import hashlib
import hmac
from collections.abc import Callable
from typing import cast

from pydantic import BaseModel, Field
from pydantic_core import to_json

from api.calls import AdminCall
from api.screens.kinds import Action, Caution
from lumbung.core.errors import ServiceUnavailable
from lumbung.core.records import Record
from lumbung.staff.approvals import Approval

_FIELD = "console.notice"
_WORK_SECONDS_MAX = 120
_KEPT_SECONDS = 600
_TWIN_SECONDS = 10


class Notice(Record):
    text: str
    next_url: str
    tone: str = "good"
    approval_id: int | None = None
    # Shown this once, such as a partner's secret. So a notice is kept encrypted.
    secrets: dict[str, str] = Field(default_factory=dict)


def tell(action: Action, reply: BaseModel, before: BaseModel | None, next_url: str, secrets: dict[str, str]) -> Notice:
    """`before` is the action's subject, as it was read just before."""
    approval_id = None if isinstance(reply, Approval) else getattr(reply, "approval_id", None)
    is_unchanged = not approval_id and _is_unchanged(action, reply, before)
    message = action.requested if approval_id else action.done
    if is_unchanged:
        message = action.unchanged or "Nothing changed: it was so already."
    text = message if isinstance(message, str) else message(reply)
    tone = "waiting" if is_unchanged or isinstance(text, Caution) else "good"
    return Notice(text=text, tone=tone, next_url=next_url, approval_id=approval_id, secrets=secrets)


def _is_unchanged(action: Action, reply: BaseModel, before: BaseModel | None) -> bool:
    after = dict(reply)
    if isinstance(after.get("changed"), bool):
        return not after["changed"]
    if before is None or not (action.edits or action.unchanged):
        return False
    compared = [after[name] == value for name, value in before if name in after]
    return bool(compared) and all(compared)


def act_once(call: AdminCall, form: object, act: Callable[[], Notice]) -> Notice:
    """The same form sent twice waits for its twin and shares its outcome. A refusal is not remembered.

    Requests that move money carry a request_id too, so they do not depend on Redis.
    """
    redis, keyring = call.runtime.redis, call.runtime.keyring
    # Keyed by the sign-in, which is the same in every process while the lookup key changes.
    key = f"console:sent:{hmac.digest(call.token.encode(), to_json(form), 'sha256').hex()}"
    lock = redis.lock(f"{key}:lock", timeout=_WORK_SECONDS_MAX, sleep=0.02, raise_on_release_error=False)
    if not lock.acquire(blocking_timeout=_WORK_SECONDS_MAX / 4):
        raise ServiceUnavailable("This form was sent already and is still being worked on.")
    try:
        if earlier := cast(str | None, redis.get(key)):
            # The browser has dropped the page that told the first one's notice, and its secret with it.
            redis.copy(f"{key}:notice", _waiting_key(call), replace=True)
            return Notice.model_validate_json(earlier)
        notice = act()
        sealed = keyring.encrypt(notice.model_dump_json(), _FIELD, call.admin.id)
        redis.set(_waiting_key(call), sealed, ex=_KEPT_SECONDS)
        redis.set(f"{key}:notice", sealed, ex=_TWIN_SECONDS)
        redis.set(key, notice.model_dump_json(exclude={"secrets"}), ex=_KEPT_SECONDS)
        return notice
    finally:
        lock.release()


def take_notice(call: AdminCall) -> Notice | None:
    sealed = cast(str | None, call.runtime.redis.getdel(_waiting_key(call)))
    return Notice.model_validate_json(call.runtime.keyring.decrypt(sealed, _FIELD, call.admin.id)) if sealed else None


def _waiting_key(call: AdminCall) -> str:
    return f"console:notice:{hashlib.sha256(call.token.encode()).hexdigest()}"
