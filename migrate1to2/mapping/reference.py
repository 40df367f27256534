"""The tables, columns and codes that the queries of `source` read. `sample/schema.sql` is a database of this shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from migrate1to2 import source

Part = Literal["dramas", "products", "settings"]
NULL_CODE = "null"


@dataclass(frozen=True)
class Codes:
    """What a column's values can mean, and the value that stands for each meaning in the reference schema."""

    meanings: Mapping[str, int | None]
    unknown: int | None = None  # the cautious reading, with which a dry run or a rehearsal goes on
    also_assumed: Mapping[str, str] = field(default_factory=dict)
    on_request: Mapping[str, int] = field(default_factory=dict)  # meanings that only a mapping can give
    are_bits: bool = False

    @property
    def values(self) -> dict[str, int | None]:
        return {**self.meanings, **self.on_request}

    @property
    def assumed(self) -> dict[str, str]:
        return {str(code): name for name, code in self.meanings.items() if code is not None} | {**self.also_assumed}


@dataclass(frozen=True)
class Column:
    type: str  # in SQL, or "mark": a time or a flag of which only counts whether it is set
    otherwise: str | None = None  # in place of NULL, and where the source has no such column
    then: str = "{}"
    required: bool = False
    on_request: bool = False  # the reference schema lacks it, so it is read only if a mapping names it
    in_coins: bool = False
    codes: Codes | None = None  # of a text column, with no meanings: a word means itself, and a number needs one


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    part: Part | None = None
    key: str | None = "id"
    never_read: tuple[str, ...] = ()  # known to hold no money
    other_name: str | None = None


def _coded(
    meanings: Mapping[str, int | None], unknown: int | None, absent: int | None = None, **assumed: str
) -> Column:
    """Without `absent`, the meaning of a column that the source lacks, it must have one."""
    codes = Codes(meanings, unknown, assumed)
    return Column("int", None if absent is None else str(absent), required=absent is None, codes=codes)


def _bits(meanings: Mapping[str, int]) -> Column:
    return Column("bigint", "0", codes=Codes(meanings, on_request={"nothing": 0}, are_bits=True))


def _by_name(names: Mapping[int, str]) -> dict[str, int]:
    return {name.lower().replace(" ", "_"): code for code, name in names.items()}


_KEY = Column("bigint", required=True)
_REFERENCE = Column("bigint", "0", required=True)  # no row has the id 0, so the stages list a NULL as dangling
_BIGINT, _INT, _NUMBER, _TEXT, _JSON = map(Column, ("bigint", "int", "numeric", "text", "jsonb"))
_WORDS, _COUNT, _FLAG, _LIST = Column("text", "''"), Column("int", "0"), Column("boolean", "false"), Column("text[]")
_STAMP = Column("timestamptz", then="least(greatest({}, '1970-01-01'), '3000-01-01')")
# Programs that have no NULL write the year 1 or 1970 for "never".
_MOMENT = Column("timestamptz", then="CASE WHEN {0} BETWEEN '1970-01-02' AND '3000-01-01' THEN {0} END")
_COINS = Column("numeric", in_coins=True)
_ZERO_COINS = replace(_COINS, otherwise="0")

_FREE = source.TEAM_LEVEL_CODES[0]
_LEVELS = {f"lv{level}" if level else "free": code for level, code in enumerate(source.TEAM_LEVEL_CODES)}
_LEVEL = _coded(_LEVELS, _FREE, _FREE, **{"0": "free", NULL_CODE: "free"})
_DOCUMENT_TYPE = Codes({**_by_name(source.DOCUMENT_TYPES), "unknown": None}, None, {NULL_CODE: "unknown"})
HOLDING_LEFT_BEHIND = "left_behind"
_HOLDING_STATUS = Codes({"waiting": 1, "in_force": 2, "ended": 3, "refunded": 4}, on_request={HOLDING_LEFT_BEHIND: 0})
_WATCHED = {"id": _KEY, "user_id": _REFERENCE, "playlet_id": _REFERENCE, "episode_no": _INT, "position_seconds": _INT}

TABLES = {
    "users": Table(
        {
            "user_id": _KEY,
            "type": _coded({**_by_name(source.USER_TYPES), "admin": source.ADMIN_TYPE}, 1, 1),
            "status": _coded(
                {"active": source.USER_ACTIVE, "disabled": source.USER_DISABLED},
                source.USER_DISABLED,
                source.USER_ACTIVE,
            ),
            **dict.fromkeys(("nickname", "avatar", "comment", "email", "mobile", "password"), _TEXT),
            "meta": _bits(_by_name(source.RESTRICTION_BITS)),
            "verified_meta": _bits({"email": source.EMAIL_VERIFIED_BIT, "mobile": source.MOBILE_VERIFIED_BIT}),
            "available_point": replace(_COINS, otherwise="'NaN'", required=True),
            "frozen_point": _ZERO_COINS,
            "inviter_fans": _LIST,
            "inviter_user_ids": _LIST,
            "tips_level": _LEVEL,
            "highest_tips_level": _LEVEL,
            "terminated_at": Column("mark"),
            "created_at": Column("timestamptz"),
            "updated_at": _STAMP,
        },
        key="user_id",
        never_read=("pay_password", "otp"),
    ),
    "verifications": Table(
        {
            "id": _KEY,
            "user_id": _REFERENCE,
            "status": _coded(
                {"created": 1, "pending": source.KYC_PENDING, "passed": source.KYC_PASSED, "rejected": 4}, 0
            ),
            **dict.fromkeys(("country", "first_name", "last_name", "number", "front_url", "back_url"), _TEXT),
            "comment": replace(_TEXT, on_request=True),
            "id_type": Column("int", codes=_DOCUMENT_TYPE),
            "created_at": _STAMP,
            "updated_at": _STAMP,
        },
        never_read=("no",),
    ),
    "tips_ledgers": Table(
        {
            "id": replace(_TEXT, required=True),
            "user_id": _BIGINT,
            "total_amount": Column("numeric", "0", required=True),
            "status": Column("int", required=True, codes=_HOLDING_STATUS),
        },
        key=None,
    ),
    "robots": Table(
        {
            "id": _KEY,
            "title": _WORDS,
            "avatar": _TEXT,
            "fold_text": _TEXT,
            "type": replace(_WORDS, codes=Codes({})),
            "status": _coded(_by_name(source.PRODUCT_STATUSES), 2, 1),
            "version_type": _coded({"trial": source.TRIAL_VERSION, "regular": 2}, 2, 2),
            "support_amount": replace(_ZERO_COINS, required=True),
            "price": _ZERO_COINS,
            "income_duration": replace(_COUNT, required=True),
            "buy_limit": _COUNT,
            "run_limit": _COUNT,
            "total_amount_limit": replace(_COINS, otherwise="-1"),
            "buy_tips_level": _TEXT,
            "on_sale_at": _MOMENT,
            "last_buy_at": _MOMENT,
            "updated_at": _STAMP,
        },
        "products",
    ),
    "robot_daily_income_rates": Table(
        {
            "robot_id": _REFERENCE,
            "day_index": replace(_COUNT, required=True),
            "rate": Column("numeric", "'NaN'", required=True),
        },
        "products",
        key=None,
    ),
    "global_parameters": Table({"repurchase_exclusive": _FLAG, "ai_invest_exclusive": _FLAG}, "products", key=None),
    "tips_param": Table(
        {
            "max_shares_per_order": _BIGINT,
            "max_amount_per_user": _COINS,
            "instructions": _JSON,
            "tips_rebate": _TEXT,
            "consume_rebate": _TEXT,
        },
        "settings",
        key=None,
        other_name="tips_parameters",
    ),
    "wealth_param": Table(
        {
            "coin_idr": _TEXT,
            "withdraw_min": _COINS,
            "withdraw_max": _COINS,
            "withdraw_free_count": _BIGINT,
            "withdraw_fee_rate": _NUMBER,
        },
        "settings",
        key=None,
        other_name="wealth_parameters",
    ),
    "configs": Table({"key": _TEXT, "value": _WORDS}, "settings", key=None),
    "playlet_groups": Table({"id": _KEY, "titles": _JSON, "updated_at": _STAMP}, "dramas"),
    "playlets": Table(
        {
            "id": _KEY,
            "group_id": _BIGINT,
            **dict.fromkeys(("titles", "descriptions", "covers", "banner_covers"), _JSON),
            "status": _coded(
                {"published": source.DRAMA_PUBLISHED, "draft": source.DRAMA_DRAFT},
                source.DRAMA_DRAFT,
                source.DRAMA_PUBLISHED,
            ),
            "created_at": _STAMP,
            "updated_at": _STAMP,
        },
        "dramas",
    ),
    "playlet_episodes": Table(
        {
            "id": _KEY,
            "playlet_id": _REFERENCE,
            "episode_no": Column("int", "-1", required=True),
            "video_id": replace(_TEXT, then="left({}, 500)"),  # what our index can hold, and more than any real id has
            "video_info": _JSON,
            "is_old_ali": _FLAG,
            "duration_seconds": _INT,
            "updated_at": _STAMP,
        },
        "dramas",
    ),
    "playlet_materials": Table(
        {
            "id": _KEY,
            "playlet_id": _REFERENCE,
            "titles": _JSON,
            "descriptions": _JSON,
            "url": _TEXT,
            "updated_at": _STAMP,
        },
        "dramas",
    ),
    "subtitles": Table(
        {"id": _KEY, "episode_id": _REFERENCE, "language": _TEXT, "url": _TEXT, "updated_at": _STAMP}, "dramas"
    ),
    "sensitive_words": Table({"id": _KEY, "word": replace(_WORDS, required=True)}, "dramas"),
    "chats": Table(
        {
            "id": _KEY,
            "user_id": _REFERENCE,
            "episode_id": _REFERENCE,
            "offset_seconds": _INT,
            "content": _TEXT,
            "created_at": _STAMP,
        },
        "dramas",
    ),
    "ad_records": Table(
        {"id": _KEY, "user_id": _REFERENCE, "playlet_id": _BIGINT, "episode_no": _INT, "created_at": _STAMP}, "dramas"
    ),
    "user_playlet_episodes": Table({**_WATCHED, "updated_at": _STAMP}, "dramas"),
    "user_playlet_collects": Table(
        {"id": _KEY, "user_id": _REFERENCE, "playlet_id": _REFERENCE, "created_at": _STAMP}, "dramas"
    ),
    "user_playlet_ledgers": Table({**_WATCHED, "created_at": _STAMP}, "dramas"),
}

# What a misread code or time usually comes to: the table, and the condition on its rows.
OUTCOMES = {
    "users_closed": ("users", "terminated_at IS NOT NULL"),
    "users_disabled": ("users", f"status = {source.USER_DISABLED}"),
    "users_admins": ("users", f"type = {source.ADMIN_TYPE}"),
    **{f"users_{kind.lower()}": ("users", f"meta & {bit} <> 0") for bit, kind in source.RESTRICTION_BITS.items()},
    "users_negative": ("users", "available_point < 0"),
    "users_password_unusable": ("users", "password <> '' AND left(password, 2) <> '$2'"),
    "kyc_created": ("verifications", "status = 1"),
    "kyc_pending": ("verifications", f"status = {source.KYC_PENDING}"),
    "kyc_rejected": ("verifications", "status = 4"),
}
