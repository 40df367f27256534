from datetime import timedelta

from sqlalchemy import Connection

from lumbung.accounts import identities, users
from lumbung.accounts.attachments import queries as attachments
from lumbung.accounts.profile import invites
from lumbung.accounts.profile.schemas import Card, Profile
from lumbung.accounts.restrictions import service as restrictions
from lumbung.accounts.safety import totp
from lumbung.accounts.users import UserStatus
from lumbung.core import db
from lumbung.core.errors import UserNotFound
from lumbung.core.files import images
from lumbung.core.files.stores import ObjectStore
from lumbung.core.runtime import Runtime
from lumbung.core.throttle import Throttle

AVATAR_FOLDER = "avatars"
AVATAR_SIDE_MAX = 512
AVATAR_LINK_LIFETIME = timedelta(days=1)

_AVATAR_UPLOADS = Throttle("avatar-uploads", limit=20, seconds=86_400)
_CARD_LOOKUPS = Throttle("user-cards", limit=300, seconds=3600)


def profile(conn: Connection, runtime: Runtime, user_id: int) -> Profile:
    user = users.get_user(conn, user_id)
    return Profile(
        user_id=user_id,
        nickname=user.nickname,
        avatar_url=avatar_url(runtime.files, user.avatar),
        type=user.type,
        invite_code=invites.invite_code(user_id),
        inviter_id=next(iter(user.inviter_ids), None),
        identities=identities.identities_of(conn, user_id),
        attachment=attachments.view_open(conn, runtime.clock, user_id),
        restrictions=restrictions.in_force(conn, runtime.clock, user_id),
        has_password=bool(db.scalar(conn, "SELECT password_hash <> '' FROM users WHERE id = %(id)s", id=user_id)),
        otp_bound=totp.is_bound(conn, user_id),
        frozen_at=user.frozen_at,
        withdrawals_wait_until=totp.withdrawals_wait_until(conn, runtime.clock, user_id),
        legacy_level=user.legacy_level,
        legacy_highest_level=user.legacy_highest_level,
        created_at=user.created_at,
    )


def card(conn: Connection, runtime: Runtime, viewer_id: int, user_id: int) -> Card:
    _CARD_LOOKUPS.hit(runtime.redis, viewer_id)
    user = users.get_user(conn, user_id)
    if user.status is not UserStatus.ACTIVE:
        raise UserNotFound
    return Card(user_id=user_id, nickname=user.nickname, avatar_url=avatar_url(runtime.files, user.avatar))


def avatar_url(store: ObjectStore, avatar: str | None) -> str | None:
    """An imported avatar keeps its 1.0 address."""
    return store.link(avatar, AVATAR_LINK_LIFETIME) if avatar and avatar.startswith(f"{AVATAR_FOLDER}/") else avatar


def store_avatar(runtime: Runtime, user_id: int, content: bytes) -> str:
    """Returns the key, for `set_avatar`."""
    _AVATAR_UPLOADS.hit(runtime.redis, user_id)
    return images.store(runtime.files, AVATAR_FOLDER, content, AVATAR_SIDE_MAX, "webp")


def set_avatar(conn: Connection, user_id: int, key: str | None) -> None:
    db.execute(conn, "UPDATE users SET avatar = %(key)s WHERE id = %(id)s AND status = 'ACTIVE'", id=user_id, key=key)


def set_nickname(conn: Connection, user_id: int, nickname: str) -> None:
    sql = "UPDATE users SET nickname = %(nickname)s WHERE id = %(id)s AND status = 'ACTIVE'"
    db.execute(conn, sql, id=user_id, nickname=nickname)
