"""Signed-in users and admins, and money to work with."""

import secrets
from decimal import Decimal

import pytest

from lumbung.accounts import users
from lumbung.accounts.safety import devices
from lumbung.core import db
from lumbung.core.settings import store
from lumbung.core.tokens import ADMIN_TOKENS
from lumbung.ledger import wallets
from lumbung.ledger.books import read_books
from lumbung.ledger.mutations import Account, BizType, income, move
from lumbung.ledger.posting import apply_mutations
from lumbung.staff import admins


def new_key():
    return secrets.token_hex(8)


def user_tokens(runtime, user_id):
    """As if the password had just been given."""
    with runtime.engine.begin() as conn:
        return devices.start_sign_in(conn, runtime, user_id)


def admin_tokens(runtime, admin_id):
    with runtime.engine.begin() as conn:
        stamp = db.scalar(conn, "SELECT stamp::text FROM admins WHERE id = %(id)s", id=admin_id)
    return ADMIN_TOKENS.issue(runtime.token_redis, runtime.clock, admin_id, stamp)


@pytest.fixture
def make_user(runtime, app):
    """An API client with `id` and `balance()`. Its money came in as a top-up, so it is covered."""

    def make(balance=0, *, inviter=None, password_hash=None, **fields):
        with runtime.engine.begin() as conn:
            user_id = users.create_user(
                conn, runtime.clock, password_hash=password_hash, inviter_id=inviter and inviter.id, **fields
            ).id
            if balance:
                purpose = {"biz_type": BizType.TOPUP, "key": new_key(), "reference": "test"}
                deposit = income(user_id, Decimal(balance), source=Account.PROVIDER, **purpose)
                apply_mutations(conn, [deposit], at=runtime.clock.now())

        def read_balance(currency="COIN", bucket="available"):
            with runtime.engine.begin() as conn:
                return next(getattr(row, bucket) for row in wallets.balances(conn, user_id) if row.currency == currency)

        user = app.with_token(user_tokens(runtime, user_id).access_token)
        user.id, user.balance = user_id, read_balance
        return user

    return make


@pytest.fixture
def make_admin(runtime, admin_api):
    """An API client with `id`. It has every permission, unless some are named."""

    def make(*permissions, scope=None, password_hash=None):
        name = f"admin-{new_key()}"
        role = name.upper()
        with runtime.engine.begin() as conn:
            if permissions:
                db.execute(
                    conn, "INSERT INTO roles VALUES (%(name)s, %(held)s)", name=role, held=list(map(str, permissions))
                )
            admin_id = admins.create_admin(
                conn,
                runtime.clock,
                username=name,
                password_hash=password_hash,
                roles=[role if permissions else admins.OWNER_ROLE],
                scope_user_id=scope and scope.id,
            )
        admin = admin_api.with_token(admin_tokens(runtime, admin_id).access_token)
        admin.id, admin.username = admin_id, name
        return admin

    return make


@pytest.fixture
def admin(make_admin):
    return make_admin()


@pytest.fixture
def approve(make_admin):
    """Has a second admin approve the `approval_id` in a reply."""
    second = make_admin()
    return lambda reply: second.ok("/v1/admin/approval/approve", approval_id=reply["approval_id"])


@pytest.fixture
def fund_reserve(runtime):
    def fund(amount):
        purpose = {"biz_type": BizType.FUNDING, "key": new_key(), "reference": "test"}
        funding = move(Decimal(amount), source=Account.PROVIDER, destination=Account.RESERVE, **purpose)
        with runtime.engine.begin() as conn:
            apply_mutations(conn, [funding], at=runtime.clock.now())

    return fund


@pytest.fixture
def set_setting(runtime):
    def save(value):
        with runtime.engine.begin() as conn:
            store.save(conn, value, read_version=store.read(conn, type(value))[1])
        runtime.settings.forget()

    return save


@pytest.fixture
def books(engine):
    def read():
        with engine.begin() as conn:
            return read_books(conn)

    return read
