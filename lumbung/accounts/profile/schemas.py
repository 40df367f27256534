from typing import Annotated

from pydantic import StringConstraints

from lumbung.accounts.attachments.schemas import AttachmentView
from lumbung.accounts.identities import HeldIdentity
from lumbung.accounts.restrictions.schemas import Restriction
from lumbung.accounts.users import UserType
from lumbung.core import refs
from lumbung.core.records import Record, UnixTime, Url

# One line, without the marks that reverse the text around it.
Nickname = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=50, pattern="^[^\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]*$"
    ),
]


class Card(Record):
    user_id: refs.Serial[int]
    nickname: str
    avatar_url: Url | None


class Profile(Card):
    type: UserType
    invite_code: str
    inviter_id: refs.User[int] | None
    identities: list[HeldIdentity]
    attachment: AttachmentView | None  # an identity that staff attached, while it can be cancelled
    restrictions: list[Restriction]
    has_password: bool
    otp_bound: bool
    frozen_at: UnixTime | None  # by its holder
    withdrawals_wait_until: UnixTime | None
    legacy_level: int | None  # the team level in 1.0, from 0 (Free) to 7: a badge that gives nothing
    legacy_highest_level: int | None
    created_at: UnixTime
