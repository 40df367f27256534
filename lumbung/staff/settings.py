"""Staff reading and saving settings by key."""

from pydantic import Field, JsonValue, ValidationError
from sqlalchemy import Connection

from lumbung.core import refs, terms
from lumbung.core.errors import InvalidRequest
from lumbung.core.features import Catalog
from lumbung.core.records import Input, Name, Record, describe_invalid
from lumbung.core.runtime import Runtime
from lumbung.core.settings import store
from lumbung.core.settings.errors import SettingChanged, SettingNotFound
from lumbung.core.settings.schemas import Setting
from lumbung.core.terms import TermsChange
from lumbung.messaging.inbox import announcements
from lumbung.staff import audit, wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, Result
from lumbung.staff.permissions import Permission


class SettingView(Record):
    key: str
    version: int
    value: dict[str, JsonValue] = Field(description="As it was saved. `upcoming` has what has not started yet.")
    json_schema: dict[str, JsonValue]
    needs_approval: bool
    notice_days: int | None = Field(description="How long a change that is worse for holders waits.")
    upcoming: list[TermsChange]


class SettingDraft(Input):
    key: Name
    version: int = Field(strict=True, ge=0, lt=2**31, description="The version that was read.")
    value: dict[str, JsonValue] = Field(description="The whole value. A field that is left out takes its default.")
    if_changed: bool = Field(False, exclude=True, description="Save nothing, and ask nobody, if it is so already.")


class SettingSaved(Record):
    version: int
    approval_id: refs.Approval[int] | None  # set when the save waits for a second admin
    changed: bool = Field(False, description="False if it waits for approval, or was so already.")
    upcoming: list[TermsChange] = Field([], description="What holders have notice of, and has not started yet.")


def view_setting(conn: Connection, runtime: Runtime, key: str) -> SettingView:
    model = _model(runtime.catalog, key)
    stored = store.load(conn, model)
    return SettingView(
        key=key,
        version=stored.version,
        value=stored.value.model_dump(mode="json"),
        json_schema=model.model_json_schema(),
        needs_approval=model.needs_approval,
        notice_days=model.notice_period.length.days if model.notice_period else None,
        upcoming=terms.upcoming(stored.announced, runtime.clock.now()),
    )


def list_settings(conn: Connection, runtime: Runtime) -> list[SettingView]:
    return [view_setting(conn, runtime, key) for key in sorted(runtime.catalog.settings)]


def save_setting(conn: Connection, runtime: Runtime, admin: Admin, draft: SettingDraft) -> SettingSaved:
    new = _parse(runtime.catalog, draft)
    old, version = store.read(conn, type(new))
    if version != draft.version:
        raise SettingChanged
    if draft.if_changed and new == old:
        return SettingSaved(version=version, approval_id=None)
    new.check_change(conn, old)
    if new.needs_approval:
        changed = wording.listed(wording.spoken(name) for name, value in new if getattr(old, name) != value)
        requested = SAVE.request(
            conn,
            runtime.clock,
            admin,
            draft,
            subject=f"setting:{draft.key}",
            summary=f"Change the setting {draft.key}: {changed}",
            effects=_timing(conn, runtime, new),
            before=old,
            after=new,
        )
        return SettingSaved(version=version, approval_id=requested.approval_id)
    audit.record(conn, runtime.clock, admin.id, SAVE.name, f"setting:{draft.key}", before=old, after=new)
    version = announcements.change_setting(conn, runtime.clock, new, read_version=version)
    upcoming = view_setting(conn, runtime, draft.key).upcoming
    return SettingSaved(version=version, approval_id=None, changed=new != old, upcoming=upcoming)


def _timing(conn: Connection, runtime: Runtime, new: Setting) -> list[str]:
    stored, period = store.load(conn, type(new)), new.notice_period
    waiting = period.announce(stored.value, stored.announced, new, runtime.clock.now()) if period else []
    if not (period and waiting):
        return ["It applies from the approval."]
    worse = wording.listed(wording.spoken(change.field) for change in waiting)
    days = wording.count(period.length.days, "day")
    return [
        f"Worse for holders: {worse}. That starts only {days} after all of them are told.",
        "Any other change applies from the approval.",
    ]


def _model(catalog: Catalog, key: str) -> type[Setting]:
    if key not in catalog.settings:
        raise SettingNotFound
    return catalog.settings[key]


def _parse(catalog: Catalog, draft: SettingDraft) -> Setting:
    try:
        return _model(catalog, draft.key).model_validate(draft.value)
    except ValidationError as error:
        raise InvalidRequest(describe_invalid(error)[:1000], field="value") from None


def _save_approved(conn: Connection, runtime: Runtime, approval: Approval, draft: SettingDraft) -> Result:
    # Notice runs from the approval, since holders see nothing of a request.
    announcements.change_setting(conn, runtime.clock, _parse(runtime.catalog, draft), read_version=draft.version)
    starts = [change.starts_at for change in view_setting(conn, runtime, draft.key).upcoming]
    if starts:
        return Result(
            f"What is worse for holders is announced, and is in force by {runtime.clock.describe(max(starts))}."
        )
    return Result("It is in force.")


SAVE = Action("setting.save", Permission.SETTINGS_MANAGE, SettingDraft, _save_approved)
