from typing import Annotated, Self

from pydantic import Field, StringConstraints
from sqlalchemy import Connection

from lumbung.core import db, refs
from lumbung.core.errors import InvalidRequest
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

    def check_change(self, conn: Connection, old: Self) -> None:
        query = "SELECT id FROM users WHERE id = ANY (%(ids)s::bigint[]) AND status = 'ACTIVE'"
        active = set(db.column(conn, query, ids=list(self.aliases.values())))
        for alias, user_id in self.aliases.items():
            if user_id not in active and old.aliases.get(alias) != user_id:
                message = f"The alias {alias} names nobody: no open account has the id {user_id}."
                raise InvalidRequest(message, field="value.aliases")
