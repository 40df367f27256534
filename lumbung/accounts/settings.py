from typing import Annotated

from pydantic import Field, StringConstraints

from lumbung.core import refs
from lumbung.core.records import Id
from lumbung.core.settings.schemas import Setting


class SignInSettings(Setting):
    """How many failed sign-ins are allowed in a moving window."""

    key = "accounts.sign_in"
    needs_approval = True

    window_seconds: int = Field(900, ge=300, le=3600)
    max_failures_per_account: int = Field(10, ge=3, le=20)
    max_failures_per_client: int = Field(100, ge=20, le=1000)


class InviteSettings(Setting):
    """More invite codes, each standing for a user."""

    key = "accounts.invites"

    aliases: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,32}$", to_upper=True)], refs.User[Id]] = (
        Field({}, description="An alias in the form of a user's own code, such as F2001, is ignored.")
    )
