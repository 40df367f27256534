import hashlib
import hmac
import secrets

from sqlalchemy import Connection

from lumbung.core import db, paging
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.loyalty.partners.errors import PartnerNameTaken, PartnerNotFound
from lumbung.loyalty.partners.schemas import Credentials, NewPartner, Partner, PartnerEdit
from lumbung.loyalty.points.schemas import OWN_SOURCE
from lumbung.staff import audit
from lumbung.staff.admins import Admin

_PARTNERS = "SELECT *, id AS partner_id FROM partners"


def create(conn: Connection, clock: Clock, admin: Admin, new: NewPartner) -> Credentials:
    if new.name.lower() == OWN_SOURCE:
        raise PartnerNameTaken("This name stands for the service itself.")
    secret = secrets.token_urlsafe()
    partner = db.fetch_optional(
        conn,
        Partner,
        """INSERT INTO partners (name, client_id, secret_hash, awarder, game, created_at)
           VALUES (%(name)s, %(client_id)s, %(secret_hash)s, %(awarder)s, %(game)s, %(now)s)
           ON CONFLICT DO NOTHING RETURNING *, id AS partner_id""",
        client_id=secrets.token_hex(12),
        secret_hash=_hash(secret),
        now=clock.now(),
        **dict(new),
    )
    if partner is None:
        raise PartnerNameTaken
    audit.record(conn, clock, admin.id, "partner.create", f"partner:{partner.partner_id}", after=partner)
    return Credentials(partner_id=partner.partner_id, client_id=partner.client_id, client_secret=secret)


def update(conn: Connection, clock: Clock, admin: Admin, edit: PartnerEdit) -> Partner:
    db.execute(conn, "SELECT FROM partners WHERE id = %(id)s FOR NO KEY UPDATE", id=edit.partner_id)
    before = get(conn, edit.partner_id)
    edit.require_current(before)
    after = db.fetch_one(
        conn,
        Partner,
        """UPDATE partners SET awarder = coalesce(%(awarder)s, awarder), game = coalesce(%(game)s, game),
                               active = coalesce(%(active)s, active)
           WHERE id = %(partner_id)s RETURNING *, id AS partner_id""",
        **dict(edit),
    )
    audit.record(conn, clock, admin.id, "partner.update", f"partner:{edit.partner_id}", before=before, after=after)
    return after


def rotate_secret(conn: Connection, clock: Clock, admin: Admin, partner_id: int) -> Credentials:
    partner, secret = get(conn, partner_id), secrets.token_urlsafe()
    db.execute(conn, "UPDATE partners SET secret_hash = %(hash)s WHERE id = %(id)s", hash=_hash(secret), id=partner_id)
    audit.record(conn, clock, admin.id, "partner.rotate_secret", f"partner:{partner_id}")
    return Credentials(partner_id=partner_id, client_id=partner.client_id, client_secret=secret)


def authenticate(conn: Connection, client_id: str, secret: str) -> Partner | None:
    if not client_id.isalnum():
        return None
    found = db.rows(conn, "SELECT id, secret_hash FROM partners WHERE client_id = %(id)s AND active", id=client_id)
    for partner_id, secret_hash in found:
        if hmac.compare_digest(secret_hash, _hash(secret)):
            return get(conn, partner_id)
    return None


def get(conn: Connection, partner_id: int) -> Partner:
    if (partner := db.fetch_optional(conn, Partner, f"{_PARTNERS} WHERE id = %(id)s", id=partner_id)) is None:
        raise PartnerNotFound
    return partner


def search(conn: Connection, window: Window) -> Listing[Partner]:
    return paging.fetch_listing(conn, Partner, _PARTNERS, window)


def game_names(conn: Connection) -> list[str]:
    return db.column(conn, "SELECT name FROM partners WHERE game AND active ORDER BY name")


def _hash(secret: str) -> bytes:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).digest()
