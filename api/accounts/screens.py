from functools import partial

from api.screens.kinds import Action, Page, Screen, Table, status_in
from lumbung.accounts.kyc.service import KycSummary

_on_user = partial(Action, about="user_id", subject="user/detail")
_notes = partial(Table, title="Notes", template="panels/notes.html", empty="No notes yet.")


def _name(record: KycSummary) -> str:
    return f"{record.first_name} {record.last_name}".strip()


SCREENS: list[Screen] = [
    Table(
        "user/list",
        "Users",
        columns="user_id, nickname, kyc_name, mobile, email, type, standing as Status, inviter_id, "
        "created_at as Joined",
        template="panels/users.html",
        opens="user/detail",
        empty="No users match.",
    ),
    Page(
        "user/detail",
        "User",
        about="user_id",
        heading=lambda user: user.nickname or f"User {user.user_id}",
        columns="user_id, nickname, standing as Status, type, inviter_id",
        buttons="user/restrict user/attach-identity user/clear-otp user/sign-out user/set-type "
        "user/clear-profile user/correct-inviter treasury/goodwill treasury/grant-vault treasury/grant-consume "
        "points/adjust",
        parts="user/restrictions user/notes",
    ),
    Table(
        "user/sign-ins",
        "Sign-ins",
        about="user_id",
        columns="device_name as Device, method as By, started_at as Signed in, last_seen_at as Last seen",
        empty="The user is signed in nowhere.",
    ),
    _notes("user/notes", about="user_id", buttons="user/add-note"),
    _on_user("user/add-note", "Add a note", done="The note is kept."),
    _on_user(
        "user/correct-inviter",
        "Correct the inviter",
        leads_with="inviter_id without_inviter",
        intro="A second admin must approve. Everyone below this user moves with them, which changes what agents' "
        "admins see. No money moves.",
    ),
    _on_user(
        "user/attach-identity",
        "Attach a number or e-mail",
        intro="72 hours after a second admin approves, whoever holds it can sign in by code and reset the password. "
        "The user is told and can cancel it. Until they confirm it, or for 30 days, money can leave only to a payout "
        "account that they have used before.",
    ),
    _on_user(
        "user/cancel-attachment",
        "Cancel the attachment",
        intro="If it has taken effect, the old number or e-mail and the old password come back, and all sign-ins end.",
        grave=True,
        done="The attachment is cancelled.",
    ),
    _on_user(
        "user/clear-otp",
        "Remove authenticator",
        grave=True,
        offered=lambda user: user.otp_bound,
        done="The authenticator is removed. Withdrawals wait for 24 hours.",
    ),
    _on_user("user/sign-out", "Sign out everywhere", done="The user is signed out."),
    _on_user("user/set-type", "Change type", edits=True),
    _on_user(
        "user/clear-profile",
        "Clear nickname and avatar",
        grave=True,
        done="The nickname and the avatar are cleared.",
        unchanged="Nothing changed: the user has no nickname or avatar.",
    ),
    Table(
        "kyc/list",
        "KYC",
        about="user_id",
        columns="first_name, last_name, kyc_id as Record, user_id, document_type as Document, status, reject_reason, "
        "submitted_at",
        starts_with={"status": "PENDING"},
        opens="kyc/detail",
        empty="No documents to show.",
    ),
    Page(
        "kyc/detail",
        "KYC record",
        about="kyc_id",
        heading=_name,
        columns="status, user_id, first_name, last_name, document_type as Document, number, country, submitted_at, "
        "reviewed_at, undone_at as Pass undone, decided_by, reject_reason, decision_note as Note",
        template="panels/kyc.html",
        buttons="kyc/pass kyc/reject kyc/undo-pass",
    ),
    _notes("kyc/notes", about="kyc_id", buttons="kyc/add-note"),
    Action("kyc/add-note", "Add a note", about="kyc_id", subject="kyc/detail", done="The note is kept."),
    Action(
        "kyc/pass",
        "Pass",
        about="kyc_id",
        subject="kyc/detail",
        offered=lambda record: record.status == "PENDING" and not record.document_in_use,
        at_once=True,
        then="kyc/list",
        done=lambda record: f"The document of {_name(record)} has passed.",
        unchanged="Nothing changed: the document had passed already.",
    ),
    Action(
        "kyc/reject",
        "Reject",
        about="kyc_id",
        subject="kyc/detail",
        offered=status_in("PENDING"),
        grave=True,
        then="kyc/list",
        done=lambda record: f"The document of {_name(record)} is rejected.",
        unchanged="Nothing changed: the document was rejected already.",
    ),
    Action(
        "kyc/undo-pass",
        "Undo the pass",
        about="kyc_id",
        subject="kyc/detail",
        offered=status_in("PASSED"),
        grave=True,
        intro="The user cannot withdraw until a new document passes, and their balance counts as held money.",
        done="The pass is undone.",
        unchanged="Nothing changed: the pass was undone already.",
    ),
]
