from functools import partial

from pydantic import create_model

from api.screens import words
from api.screens.kinds import Action, Caution, Page, Screen, Table, saved_with_notice, status_in
from lumbung.catalog import FEATURES
from lumbung.core.versions import ABSENT
from lumbung.staff.admins import OWNER_ROLE
from lumbung.staff.settings import SettingDraft

_on_admin = partial(Action, about="admin_id", subject="staff/detail")
_on_role = partial(Action, about="name", subject="role/detail")
_ROLE_INTRO = "An admin may do whatever any of their roles permits. A second admin approves."
_ADMIN_CHANGES = "staff/set-access staff/reset staff/deactivate"
_ADMIN_FACTS = "username, roles, scope_user_id, active, otp_bound as Authenticator"


_SETTING_DRAFTS = {
    setting.key: create_model("Draft", __base__=SettingDraft, value=setting)
    for feature in FEATURES
    for setting in feature.settings
}
_on_approval = partial(
    Action, about="approval_id", subject="approval/detail", offered=status_in("PENDING"), then="approval/list"
)

SCREENS: list[Screen] = [
    Table("setting/list", "Settings", template="panels/settings.html", opens="setting/get"),
    Page(
        "setting/get",
        "Setting",
        about="key",
        heading=lambda setting: words.label(setting.key),
        template="panels/setting.html",
        buttons="setting/save",
        history="setting:{key}",
    ),
    Action(
        "setting/save",
        "Edit",
        about="key",
        subject="setting/get",
        edits=True,
        model=lambda setting: _SETTING_DRAFTS[setting.key],
        sends={"if_changed": True},
        done=saved_with_notice,
    ),
    Table(
        "staff/list",
        "Admins",
        columns=_ADMIN_FACTS,
        opens="staff/detail",
        buttons="staff/create",
        row_buttons=_ADMIN_CHANGES,
    ),
    Page(
        "staff/detail",
        "Admin",
        operation="staff/list",
        about="admin_id",
        heading=lambda member: member.username,
        columns=_ADMIN_FACTS,
        buttons=_ADMIN_CHANGES,
        history="admin:{admin_id}",
    ),
    Action("staff/create", "New admin"),
    _on_admin("staff/set-access", "Change access", edits=True),
    _on_admin(
        "staff/reset",
        "Reset sign-in",
        grave=True,
        requested=Caution(
            "They are signed out and locked out from now. The new password works once another admin approves."
        ),
    ),
    _on_admin(
        "staff/deactivate",
        "Deactivate",
        offered=lambda member: member.active,
        grave=True,
        done="Deactivated.",
        unchanged="Nothing changed: they were deactivated already.",
    ),
    Table("role/list", "Roles", opens="role/detail", buttons="role/new", row_buttons="role/save role/delete"),
    Page(
        "role/detail",
        "Role",
        operation="role/list",
        about="name",
        heading=lambda role: role.name,
        buttons="role/save role/delete",
        history="role:{name}",
    ),
    Action("role/new", "New role", operation="role/save", sends={"version": ABSENT}, intro=_ROLE_INTRO),
    _on_role("role/save", "Edit", edits=True, intro=_ROLE_INTRO, offered=lambda role: role.name != OWNER_ROLE),
    _on_role(
        "role/delete",
        "Delete",
        then="role/list",
        offered=lambda role: role.name != OWNER_ROLE and not role.holders,
        grave=True,
        done="Deleted.",
    ),
    Page(
        "auth/me",
        "Your account",
        columns="username, roles, scope_user_id, otp_bound, permissions",
        buttons="auth/change-password auth/otp-generate",
    ),
    Action("auth/change-password", "Change password", intro="This signs you out everywhere."),
    Action(
        "auth/otp-generate",
        "Add an authenticator",
        offered=lambda me: not me.otp_bound,
        at_once=True,
        reveals="secret url",
        then="auth/otp-bind",
        done="Enter this secret in your authenticator app.",
    ),
    Action("auth/otp-bind", "Confirm the authenticator", then="auth/me", done="Signing in now needs its code."),
    Table(
        "audit/list",
        "Audit log",
        about="user_id",
        template="panels/audit.html",
        empty="No changes to show.",
    ),
    Table(
        "approval/list",
        "Approvals",
        columns="summary as Request, status, user_id, requested_by, requested_at, decided_by",
        starts_with={"status": "PENDING"},
        opens="approval/detail",
        empty="No requests to show.",
    ),
    Page(
        "approval/detail",
        "Approval",
        operation="approval/list",
        about="approval_id",
        heading=lambda approval: approval.summary,
        columns="status, subject, user_id, requested_by, requested_at, decided_by, decided_at, outcome, note",
        template="panels/approval.html",
    ),
    _on_approval(
        "approval/approve",
        "Approve",
        at_once=True,
        done=lambda approval: f"Approved. {approval.outcome}",
        unchanged="Nothing changed: it was approved already.",
    ),
    _on_approval(
        "approval/reject",
        "Reject",
        grave=True,
        done="The request is rejected.",
        unchanged="Nothing changed: it was rejected already.",
    ),
]
