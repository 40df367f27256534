"""Staff reading and saving settings by key."""

from pydantic import Field, JsonValue, ValidationError
from sqlalchemy import Connection

from lumbung.clock import Clock
from lumbung.errors import InvalidRequest
from lumbung.records import Input, Name, Record, describe_invalid
from lumbung.settings import store
from lumbung.settings.errors import SettingChanged, SettingNotFound
from lumbung.settings.model import Setting
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval
from lumbung.staff.permissions import Permission


class SettingView(Record):
    key: str
    version: int
    value: dict[str, JsonValue]
    json_schema: dict[str, JsonValue]
    needs_approval: bool


class SettingDraft(Input):
    key: Name
    version: int = Field(strict=True, ge=0, lt=2**31, description="The version that was read.")
    value: dict[str, JsonValue] = Field(description="The whole value. A field that is left out takes its default.")


class SettingSaved(Record):
    version: int
    approval_id: int | None  # set when the save waits for a second admin


def view_setting(conn: Connection, key: str) -> SettingView:
    model = _model(key)
    value, version = store.read(conn, model)
    return SettingView(
        key=key,
        version=version,
        value=value.model_dump(mode="json"),
        json_schema=model.model_json_schema(),
        needs_approval=model.needs_approval,
    )


def list_settings(conn: Connection) -> list[SettingView]:
    return [view_setting(conn, key) for key in sorted(Setting.by_key)]


def save_setting(conn: Connection, clock: Clock, admin: Admin, draft: SettingDraft) -> SettingSaved:
    new = _parse(draft)
    old, version = store.read(conn, type(new))
    if version != draft.version:
        raise SettingChanged
    if new.needs_approval:
        summary = f"Change the setting {draft.key}"
        requested = _SAVE.request(conn, clock, admin, draft, summary=summary, before=old, after=new)
        return SettingSaved(version=version, approval_id=requested.approval_id)
    audit.record(conn, clock, admin.id, _SAVE.name, f"setting:{draft.key}", before=old, after=new)
    return SettingSaved(version=store.save(conn, new, read_version=version), approval_id=None)


def _model(key: str) -> type[Setting]:
    if key not in Setting.by_key:
        raise SettingNotFound
    return Setting.by_key[key]


def _parse(draft: SettingDraft) -> Setting:
    try:
        return _model(draft.key).model_validate(draft.value)
    except ValidationError as error:
        raise InvalidRequest(describe_invalid(error)[:1000], field="value") from None


def _save_approved(conn: Connection, clock: Clock, approval: Approval, draft: SettingDraft) -> None:
    store.save(conn, _parse(draft), read_version=draft.version)


_SAVE = Action("setting.save", Permission.SETTINGS_MANAGE, SettingDraft, _save_approved)
