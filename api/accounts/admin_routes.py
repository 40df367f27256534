from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Done, Outcome, needs
from lumbung.accounts.safety.schemas import SignInView
from lumbung.core import refs
from lumbung.core.paging import Items, Listing
from lumbung.core.records import Id, Input
from lumbung.staff.approvals import ApprovalRequested
from lumbung.staff.permissions import Permission
from lumbung.staff.users import attachments, inviters, queries, restriction_history, restrictions, service
from lumbung.staff.users.attachments import Attachment
from lumbung.staff.users.inviters import InviterCorrection
from lumbung.staff.users.queries import UserDetail, UserSearch, UserSummary
from lumbung.staff.users.restriction_history import RestrictionHistory
from lumbung.staff.users.restrictions import NewRestriction, Renewal, RestrictionChange, RestrictionDetail
from lumbung.staff.users.service import TypeChange, UserChange

router = APIRouter(prefix="/v1/admin/user", tags=["user"])

Reader = Annotated[AdminCall, needs(Permission.USER_READ)]
Manager = Annotated[AdminCall, needs(Permission.USER_MANAGE)]


class UserRef(Input):
    user_id: refs.User[Id]


@router.post("/list")
def list_users(body: UserSearch, call: Reader) -> Listing[UserSummary]:
    """`query` is an id, an invite code, an e-mail address, any spelling of a number, or a name."""
    with call.begin() as conn:
        return queries.search(conn, call.runtime, call.admin, body)


@router.post("/detail")
def detail(body: UserRef, call: Reader) -> UserDetail:
    with call.begin() as conn:
        return queries.detail(conn, call.runtime, call.admin, body.user_id)


@router.post("/sign-ins")
def sign_ins(body: UserRef, call: Reader) -> Items[SignInView]:
    """Those that have not ended, newest first."""
    with call.begin() as conn:
        return Items(items=queries.sign_ins(conn, call.runtime, call.admin, body.user_id))


@router.post("/restrictions")
def list_restrictions(body: UserRef, call: Reader) -> RestrictionHistory:
    """Those in force and those past, with who set, renewed or lifted each, and why."""
    with call.begin() as conn:
        return restriction_history.history(conn, call.clock, call.admin, body.user_id)


@router.post("/restrict")
def restrict(body: NewRestriction, call: Manager) -> RestrictionDetail:
    """DISABLED ends all sign-ins. What keeps a user from money lapses within 30 days, and counts as held money."""
    with call.begin() as conn:
        return restrictions.restrict(conn, call.runtime, call.admin, body)


@router.post("/lift-restriction")
def lift_restriction(body: RestrictionChange, call: Manager) -> Outcome:
    with call.begin() as conn:
        return Outcome(changed=restrictions.lift(conn, call.clock, call.admin, body))


@router.post("/renew-restriction")
def renew_restriction(body: Renewal, call: Manager) -> ApprovalRequested:
    """For up to 30 days from a second admin's approval. With a `reference` it is a legal hold."""
    with call.begin() as conn:
        return restrictions.request_renewal(conn, call.clock, call.admin, body)


@router.post("/attach-identity")
def attach_identity(body: Attachment, call: Manager) -> ApprovalRequested:
    """72 hours after a second admin approves, whoever holds `target` can sign in. The user is told, and can cancel."""
    with call.begin() as conn:
        return attachments.request_attachment(conn, call.runtime, call.admin, body)


@router.post("/cancel-attachment")
def cancel_attachment(body: UserChange, call: Manager) -> Done:
    """If it has taken effect, the old identity and password come back and every sign-in ends."""
    with call.begin() as conn:
        attachments.cancel_attachment(conn, call.runtime, call.admin, body)
    return Done()


@router.post("/correct-inviter")
def correct_inviter(
    body: InviterCorrection, call: Annotated[AdminCall, needs(Permission.INVITER_MANAGE)]
) -> ApprovalRequested:
    """Everyone below the user moves with them, once a second admin approves. No money moves."""
    with call.begin() as conn:
        return inviters.request_correction(conn, call.clock, call.admin, body)


@router.post("/clear-otp")
def clear_otp(body: UserChange, call: Manager) -> Done:
    """Withdrawals then wait 24 hours."""
    with call.begin() as conn:
        service.clear_authenticator(conn, call.runtime, call.admin, body)
    return Done()


@router.post("/set-type")
def set_type(body: TypeChange, call: Manager) -> Outcome:
    with call.begin() as conn:
        return Outcome(changed=service.set_type(conn, call.clock, call.admin, body))


@router.post("/clear-profile")
def clear_profile(body: UserChange, call: Manager) -> Outcome:
    """Removes the nickname and the avatar."""
    with call.begin() as conn:
        return Outcome(changed=service.clear_profile(conn, call.clock, call.admin, body))


@router.post("/sign-out")
def sign_out(body: UserChange, call: Manager) -> Done:
    """Ends all of the user's sign-ins."""
    with call.begin() as conn:
        service.sign_out(conn, call.runtime, call.admin, body)
    return Done()
