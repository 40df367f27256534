"""Sample users and their KYC records."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

import bcrypt
import psycopg

from migrate1to2 import source
from migrate1to2.sample import SAMPLE_SIGN_IN

FIRST_SIGN_UP = datetime(2022, 3, 1, tzinfo=UTC)
SIGN_UP_PERIOD = timedelta(days=1200)
UNTIDY_SHARE = 0.03
_SALT = b"$2a$04$LumbungSampleSaltValue"  # the lowest cost: these hashes protect nothing
_DOMAINS = ("example.com", "example.net", "example.org", "mail.example.com")


def user_id(number: int) -> int:
    """Of the sample's users, counted from 0."""
    return 1_000_003 + 7 * number


def _email(number: int) -> str:
    return f"{number * 2_654_435_761 % 2**32:x}.user@{_DOMAINS[number % len(_DOMAINS)]}"


def _national_mobile(number: int) -> str:
    return f"8{(12, 13, 21, 52, 57, 77, 96)[number % 7]}{number * 37_139_213 % 10**8:08d}"


def _code(number: int) -> str:
    return f"F{user_id(number) * 2 + 1}"


def _chain(*codes: str | None) -> dict[str, object]:
    return {"inviter_fans": list(codes), "inviter_user_ids": None}


# Each changes one user, given their number. The first users get one each, so that a small sample has them all.
_UNTIDINESS: list[Callable[[int], dict[str, object]]] = [
    lambda n: {"email": f" {_email(n - 1).upper()} "},
    lambda n: {"mobile": f"+62 (0){_national_mobile(n - 1)}", "verified_meta": 3},
    lambda n: {"mobile": "0812", "email": ""},
    lambda n: {"mobile": "021-5550123"},
    lambda n: {"email": "user at example.com"},
    lambda n: {"available_point": "-12.5"},
    lambda n: {"available_point": "33.333333333333333333"},
    lambda n: {"available_point": "0.000000004"},
    lambda n: {"password": "", "verified_meta": 0, "available_point": "75"},
    lambda n: {"password": "0123456789abcdef0123456789abcdef"},
    lambda n: _chain(_code(1), "F19999999", _code(0)),
    lambda n: _chain("F2000006", "promo", None, _code(0)),
    lambda n: _chain(_code(1), _code(n), _code(1)),
    lambda n: {"inviter_fans": [], "inviter_user_ids": [user_id(1)]},
    lambda n: {"status": source.USER_DISABLED, "available_point": "40"},
    lambda n: {"meta": 1 + n % 7, "comment": "Called support twice"},
    lambda n: {"terminated_at": FIRST_SIGN_UP + SIGN_UP_PERIOD, "available_point": "0"},
    lambda n: {"terminated_at": FIRST_SIGN_UP + SIGN_UP_PERIOD, "available_point": "18.2"},
    lambda n: {"tips_level": 0},
    lambda n: {"nickname": ("=7*6", "<b>bold</b>\t\\N", '🌾 "padi"\n', None)[n % 4]},
]
_AGENT, _SALESMAN, _ADMIN, _FIRST_UNTIDY = 1, 2, 3, 5


def add_users(conn: psycopg.Connection[Any], chance: Random, users: int) -> None:
    """Every password is the sample user's."""
    password_hash = bcrypt.hashpw(SAMPLE_SIGN_IN[1].encode(), _SALT).decode()
    inviters: list[int | None] = []
    columns = [*_ordinary_user(Random(), 0, 1, password_hash, [None])]
    with conn.cursor().copy(f"COPY users ({', '.join(columns)}) FROM STDIN") as copy:
        for number in range(users):
            inviter = chance.randrange(number) if number > _AGENT and chance.random() < 0.7 else None
            inviters.append(_AGENT if _ADMIN in (inviter, number) or number == _SALESMAN else inviter)
            user = _ordinary_user(chance, number, users, password_hash, inviters)
            if number == 0:
                user |= {"email": SAMPLE_SIGN_IN[0], "available_point": "1250.5", "verified_meta": 3}
            elif number == _ADMIN:
                user |= {"type": source.ADMIN_TYPE, "email": "office@example.com", "available_point": "0"}
            elif 0 <= number - _FIRST_UNTIDY < len(_UNTIDINESS):
                user |= _UNTIDINESS[number - _FIRST_UNTIDY](number)
            elif number > _FIRST_UNTIDY and chance.random() < UNTIDY_SHARE:
                user |= chance.choice(_UNTIDINESS)(number)
            copy.write_row(list(user.values()))


def _type(number: int) -> int:
    return {_AGENT: 4, _SALESMAN: 3, 4: 2}.get(number % 500, 1)


def _ordinary_user(
    chance: Random, number: int, users: int, password_hash: str, inviters: list[int | None]
) -> dict[str, object]:
    chain, inviter = [], inviters[number]
    while inviter is not None:
        chain.append(inviter)
        inviter = inviters[inviter]
    in_codes = chance.random() < 0.8
    mobile, level = _national_mobile(number), min(int(chance.expovariate(0.9)), 7)
    spellings = (f"0{mobile}", f"+62{mobile}", f"62{mobile}", f"0{mobile[:3]}-{mobile[3:7]}-{mobile[7:]}")
    created_at = FIRST_SIGN_UP + SIGN_UP_PERIOD * (number / users)
    return {
        "user_id": user_id(number),
        "type": _type(number),
        "status": source.USER_ACTIVE,
        "nickname": f"User {number}",
        "avatar": f"https://cdn.example.com/avatars/{number}.jpg" if chance.random() < 0.4 else "",
        "comment": None,
        "email": chance.choice((str.lower, str.lower, str.capitalize))(_email(number))
        if number < 40 or chance.random() < 0.6
        else None,
        "mobile": chance.choice(spellings),
        "password": password_hash,
        "pay_password": password_hash if chance.random() < 0.5 else None,
        "otp": "SAMPLEOTPSECRET2" if chance.random() < 0.2 else None,
        "meta": 0,
        "verified_meta": chance.choice((0, 1, 2, 2, 3, 3)),
        "available_point": f"{chance.lognormvariate(4, 1.6):.{chance.choice((0, 2, 8))}f}"
        if chance.random() < 0.8
        else "0",
        "inviter_fans": [str(user_id(n)) if _type(n) in (3, 4) else _code(n) for n in chain] if in_codes else None,
        "inviter_user_ids": None if in_codes else [user_id(n) for n in chain],
        "tips_level": source.TEAM_LEVEL_CODES[level],
        "highest_tips_level": source.TEAM_LEVEL_CODES[min(level + chance.randrange(2), 7)],
        "terminated_at": None,
        "created_at": created_at,
        "updated_at": created_at,
    }


def add_verifications(conn: psycopg.Connection[Any], chance: Random, users: int) -> None:
    """About a third of the users have one. The sample user's has passed."""
    passed, pending = source.KYC_PASSED, source.KYC_PENDING
    columns = "no, user_id, status, country, first_name, last_name, id_type, number, front_url, back_url"
    with conn.cursor().copy(f"COPY verifications ({columns}, created_at, updated_at) FROM STDIN") as copy:

        def add(number: int, status: int, document_of: int | None = None, *, by_vendor: bool = False) -> None:
            document = f"99{(number if document_of is None else document_of):014d}"
            photos = ["" if by_vendor else f"https://cdn.example.com/kyc/{number}-{side}.jpg" for side in "ab"]
            at = FIRST_SIGN_UP + SIGN_UP_PERIOD * (number / (users + 1))
            country, typed = ("Indonesia", f"{document[:6]} {document[6:]}") if number % 5 == 4 else ("ID", document)
            name = ("User", str(number) if number % 3 else None)
            copy.write_row((f"V{number}", user_id(number), status, country, *name, 1, typed, *photos, at, at))

        add(0, passed)
        for number in range(_ADMIN + 1, users):
            kind = number % 200
            if kind == 4:
                add(number, passed, document_of=0)
            elif kind == 5:
                add(number, pending)
                add(number, pending)
            elif kind == 6:
                add(number, 4)
                add(number, passed, by_vendor=True)
            elif chance.random() < 0.33:
                add(number, chance.choices((passed, pending, 1, 4), (90, 5, 2, 3))[0], by_vendor=number % 4 == 0)
        add(users, passed)  # its user was deleted
