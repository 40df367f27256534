"""A block and its history."""

from functools import partial
from typing import Literal

from pydantic import Field

from api.screens.kinds import Action, Page, Screen
from lumbung.accounts.restrictions.schemas import RestrictionKind, RestrictionReason
from lumbung.core.records import Name, UnixTime
from lumbung.staff.users.restrictions import NewRestriction, Renewal

_form = partial(Action, about="user_id", subject="user/restrictions", template="restriction_form.html")


class _NewEnd(NewRestriction):
    expires_at: UnixTime = Field(description="It lapses by itself at this time.")


class _LegalHold(Renewal):
    kind: Literal[RestrictionKind.NO_WITHDRAWAL, RestrictionKind.DISABLED] = RestrictionKind.NO_WITHDRAWAL
    reference: Name = Field(description="The court order or fraud case.")
    reason_code: RestrictionReason = Field(RestrictionReason.LEGAL_ORDER, description="What the user is told.")


SCREENS: list[Screen] = [
    Page(
        "user/restrictions",
        "Restrictions",
        about="user_id",
        heading=lambda user: user.nickname or f"User {user.user_id}",
        template="panels/restrictions.html",
    ),
    _form(
        "user/restrict",
        "Restrict",
        grave=True,
        intro="Disabling an account ends its sign-ins. What keeps a user from their money lapses within 30 days.",
        done="The restriction is in force.",
    ),
    _form(
        "user/end-restriction",
        "Change the end",
        operation="user/restrict",
        about="user_id kind",
        carries="reason_code",
        model=lambda history: _NewEnd,
        intro="The user is told of the new end.",
        done="The restriction has its new end.",
    ),
    _form(
        "user/lift-restriction",
        "Lift restriction",
        carries="kind",
        done="The restriction is lifted.",
        unchanged="Nothing changed: that restriction had ended already.",
    ),
    _form(
        "user/renew-restriction",
        "Renew restriction",
        carries="kind reason_code reference",
        offered=lambda each: each.expires_at and each.kind in ("NO_WITHDRAWAL", "DISABLED"),
        intro="A second admin must approve. It then lasts for up to 30 days.",
    ),
    _form(
        "user/legal-hold",
        "Place a legal hold",
        operation="user/renew-restriction",
        model=lambda history: _LegalHold,
        grave=True,
        intro="A block under a court order or a fraud case. A second admin must approve. It lapses within 30 days, "
        "like any other, unless it is renewed.",
    ),
]
