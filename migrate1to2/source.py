"""The stages' queries on 1.0. They read the reference schema, which `mapping` makes of whatever the source holds.

Callers take the selected columns by position. A batch query gets `after`, `last` and `limit`. Its key comes first.
Every query may use the run's options, from `runs.Run.source_params`.
"""

# The reference schema's codes. A mapping translates the source's own into these.

USER_TYPES = {1: "NORMAL", 2: "PARTNER", 3: "SALESMAN", 4: "AGENT", 5: "FOAM"}
ADMIN_TYPE = 6
TEAM_LEADER_TYPES = "3, 4"
USER_ACTIVE, USER_DISABLED = 1, 2
RESTRICTION_BITS = {1: "NO_INVITING", 2: "NO_TOPUP", 4: "NO_WITHDRAWAL"}
EMAIL_VERIFIED_BIT, MOBILE_VERIFIED_BIT = 1, 2
TEAM_LEVEL_CODES = [6, 5, 1, 2, 3, 4, 7, 8]  # Free, then LV1 to LV7

KYC_PENDING, KYC_PASSED = 2, 3
KYC_OTHER_STATUSES = {1: "never submitted", 4: "rejected"}
DOCUMENT_TYPES = {1: "KTP", 2: "PASSPORT", 3: "KITAS", 4: "SIM"}
COUNTRY_SPELLINGS = {"": "ID", "INDONESIA": "ID", "IDN": "ID", "62": "ID", "+62": "ID"}

LIVE_HOLDING_STATUSES = "1, 2"  # waiting, in force

PRODUCT_STATUSES = {1: "on sale", 2: "retired"}
TRIAL_VERSION = 1
FROZEN_CATEGORIES = {"EXPIRED_REFUND", "AI_INVEST"}
EXCLUSIVE_CATEGORIES = ("REPURCHASE", "AI_INVEST")  # in the order in which EXCLUSIVE_BY_CATEGORY selects them

DRAMA_PUBLISHED, DRAMA_DRAFT = 1, 2

# Fragments

_IS_USER = f"type <> {ADMIN_TYPE}"
_HAS_FANS = "btrim(array_to_string(inviter_fans, '')) <> ''"
_HAS_IDS = "array_to_string(inviter_user_ids, '') <> ''"
_CHAIN = f"""CASE WHEN {_HAS_FANS} AND (%(prefer_ids)s AND {_HAS_IDS}) IS NOT TRUE THEN inviter_fans::text[]
                  ELSE inviter_user_ids::text[] END"""
_IS_NUMBER = "available_point::text NOT IN ('NaN', 'Infinity', '-Infinity')"
_CLOSED = "(terminated_at IS NOT NULL AND available_point <= 0)"
_MOVED = "updated_at >= %(moved_since)s"
_ROUNDED_UP = "ceil(available_point * 100000000) * 0.00000001"

# The database itself

IDENTITY = "SELECT system_identifier || '/' || current_database(), now() FROM pg_control_system()"


def count_rows(table: str) -> str:
    return f"SELECT count(*) FROM {table}"


# S0. These select the row's id, its user and a detail.

LIVE_HOLDINGS = f"""SELECT id, user_id, 'status ' || status || ', amount ' || total_amount FROM tips_ledgers
                    WHERE status IN ({LIVE_HOLDING_STATUSES})"""
FROZEN_BALANCES = "SELECT user_id, user_id, 'frozen_point is ' || frozen_point FROM users WHERE frozen_point <> 0"
BALANCES_NOT_NUMBERS = f"""
    SELECT user_id, user_id, 'available_point is ' || replace(available_point::text, 'NaN', 'NULL or NaN')
    FROM users WHERE NOT {_IS_NUMBER}"""
BALANCES_TOO_LARGE = f"""SELECT user_id, user_id, 'available_point is ' || available_point FROM users
                         WHERE available_point > 9999999999999999999999.99999999 AND {_IS_NUMBER}"""
ADMIN_BALANCES = f"""SELECT user_id, user_id, 'available_point is ' || available_point FROM users
                     WHERE NOT {_IS_USER} AND available_point <> 0"""
# New ids have nine digits and must go on above the imported ones, which needs room.
UNUSABLE_USER_IDS = f"""SELECT user_id, user_id, 'the id is ' || user_id FROM users
                        WHERE {_IS_USER} AND (user_id <= 0 OR user_id BETWEEN 900000000 AND 999999999)"""
USERS_AMONG = f"""SELECT user_id, user_id, 'the id is ' || user_id FROM users
                  WHERE {_IS_USER} AND user_id = ANY (%(ids)s::bigint[])"""
BOTH_CHAINS = f"""
    SELECT user_id, user_id, 'inviter_fans ' || inviter_fans::text || ', inviter_user_ids ' || inviter_user_ids::text
    FROM users WHERE inviter_user_ids IS NOT NULL AND {_HAS_IDS} AND {_HAS_FANS} AND {_IS_USER}"""

BALANCE_SUMS = f"""
    SELECT coalesce(sum(available_point), 0), coalesce(-sum(available_point) FILTER (WHERE available_point < 0), 0),
           coalesce(sum({_ROUNDED_UP}) FILTER (WHERE available_point > 0), 0), coalesce(max(available_point), 0)
    FROM users WHERE {_IS_USER} AND {_IS_NUMBER}"""

# S1 to S4

USERS = f"""
    SELECT user_id, type, status, coalesce(nickname, ''), nullif(avatar, ''), nullif(btrim(email), ''),
           nullif(btrim(mobile), ''), nullif(password, ''), meta, verified_meta, available_point::text, {_CHAIN},
           tips_level, highest_tips_level, terminated_at IS NOT NULL, {_CLOSED},
           CASE WHEN created_at BETWEEN '1970-01-01' AND '3000-01-01' THEN created_at::text END
    FROM users WHERE user_id > %(after)s ORDER BY user_id LIMIT %(limit)s"""
ADMINS = f"""SELECT user_id, email, mobile, password, status = {USER_ACTIVE} AND terminated_at IS NULL
             FROM users WHERE NOT {_IS_USER} ORDER BY user_id"""

# S5

VERIFICATIONS = """
    SELECT id, user_id, status, upper(btrim(coalesce(country, ''))), coalesce(first_name, ''), coalesce(last_name, ''),
           id_type, coalesce(number, ''), nullif(front_url, ''), nullif(back_url, ''), created_at::text
    FROM verifications WHERE id > %(after)s ORDER BY id LIMIT %(limit)s"""
_HAS_NOTE = r"comment ~ '\S'"
STAFF_NOTES = f"""SELECT NULL, user_id, comment, updated_at::text FROM users WHERE {_HAS_NOTE}
                  UNION ALL SELECT id, user_id, comment, updated_at::text FROM verifications WHERE {_HAS_NOTE}"""

# S6


def _batch(table: str, columns: str, condition: str = "true") -> str:
    return f"""SELECT id, {columns} FROM {table} WHERE id > %(after)s AND id <= %(last)s AND {condition}
               ORDER BY id LIMIT %(limit)s"""


_LANGUAGE = "lower(replace(btrim(language), '_', '-'))"
_USABLE_SUBTITLE = rf"""{_LANGUAGE} ~ '^[a-z]{{2,3}}(-[a-z0-9]{{2,8}}){{0,2}}$'
                        AND btrim(url) ~* '^https?://[^\s/]\S*$'"""
_RECENT = """(%(history_months)s::int IS NULL
              OR created_at >= %(started_at)s::timestamptz - make_interval(months => %(history_months)s::int))"""
_WATCHED = "user_id, playlet_id, episode_no, greatest(position_seconds, 0)"

GROUPS = _batch("playlet_groups", "titles")
DRAMAS = _batch("playlets", "group_id, titles, descriptions, covers, banner_covers, status, created_at::text")
EPISODES = _batch("playlet_episodes", "playlet_id, episode_no")
VIDEOS = _batch(
    "playlet_episodes",
    """nullif(btrim(video_id), ''), video_info, is_old_ali,
        CASE WHEN duration_seconds > 0 THEN duration_seconds END, updated_at::text""",
)
MATERIALS = _batch("playlet_materials", "playlet_id, titles, descriptions, nullif(btrim(url), '')")
SUBTITLES = _batch("subtitles", f"episode_id, {_LANGUAGE}, btrim(url), updated_at::text", _USABLE_SUBTITLE)
WORDS = "SELECT id, btrim(word) FROM sensitive_words ORDER BY id"
COMMENTS = _batch("chats", "user_id, episode_id, greatest(offset_seconds, 0), content, created_at::text")
AD_VIEWS = _batch("ad_records", "user_id, playlet_id, episode_no, created_at::text")
FAVOURITES = _batch("user_playlet_collects", "user_id, playlet_id, created_at::text")
PROGRESS = _batch("user_playlet_episodes", f"{_WATCHED}, updated_at::text")
HISTORY = _batch("user_playlet_ledgers", f"{_WATCHED}, created_at::text", _RECENT)
HISTORY_RANGES = f"""
    SELECT count(*), coalesce(array_agg(id ORDER BY id) FILTER (WHERE before > 0 AND mod(before, %(size)s) = 0), '{{}}')
    FROM (SELECT id, row_number() OVER (ORDER BY id) - 1 AS before FROM user_playlet_ledgers WHERE {_RECENT}) ranked"""
HISTORY_MONTHS = f"SELECT DISTINCT date_trunc('month', created_at)::date FROM user_playlet_ledgers WHERE {_RECENT}"
OLDER_HISTORY = f"""SELECT NULL, NULL, count(*) || ' rows' FROM user_playlet_ledgers WHERE NOT {_RECENT}
                    HAVING count(*) > 0"""

# Of two episodes with one number, the first counts.
_EPISODES = """(SELECT DISTINCT ON (playlet_id, episode_no) id, playlet_id, episode_no FROM playlet_episodes
                WHERE episode_no >= 0 AND playlet_id IN (SELECT id FROM playlets) ORDER BY 2, 3, 1)"""
_USERS = f"(SELECT user_id FROM users WHERE {_IS_USER})"


def _untidy(rows: str, joins: str, detail: str, user: str = "t.user_id", **conditions: str) -> str:
    """Selects the id, user, reason and detail of each row that meets a condition. The first one met is its reason."""
    cases = " ".join(f"WHEN {condition} THEN '{reason.upper()}'" for reason, condition in conditions.items())
    return f"""SELECT * FROM (SELECT t.id, {user}, CASE {cases} END AS reason, concat({detail})
                              FROM {rows} t {joins}) judged WHERE reason IS NOT NULL"""


_WITH_USER = f"LEFT JOIN {_USERS} u ON u.user_id = t.user_id"
_WITH_DRAMA = "LEFT JOIN playlets d ON d.id = t.playlet_id"
_WITH_EPISODE = f"LEFT JOIN {_EPISODES} e ON e.id = t.episode_id"
_WITH_NUMBERED = f"LEFT JOIN {_EPISODES} e ON (e.playlet_id, e.episode_no) = (t.playlet_id, t.episode_no)"
_NO_USER, _NO_DRAMA, _NO_EPISODE = "u.user_id IS NULL", "d.id IS NULL", "e.id IS NULL"
_DRAMA_AND_NUMBER = "'drama ', t.playlet_id, ', episode ', t.episode_no"
_NO_POSITION = "(t.position_seconds >= 0) IS NOT TRUE"

UNTIDY = {
    "playlets": _untidy(
        "playlets",
        "LEFT JOIN playlet_groups g ON g.id = t.group_id",
        "'group ', t.group_id",
        "NULL",
        unknown_group="t.group_id <> 0 AND g.id IS NULL",
    ),
    "playlet_episodes": _untidy(
        "playlet_episodes",
        f"{_WITH_DRAMA} {_WITH_NUMBERED}",
        f"{_DRAMA_AND_NUMBER}, ', video ', t.video_id",
        "NULL",
        without_drama=_NO_DRAMA,
        unusable_row="t.episode_no < 0",
        repeated_row="e.id <> t.id",
        old_vod_account="t.is_old_ali",
    ),
    "playlet_materials": _untidy(
        "playlet_materials", _WITH_DRAMA, "'drama ', t.playlet_id", "NULL", without_drama=_NO_DRAMA
    ),
    "subtitles": _untidy(
        "subtitles",
        _WITH_EPISODE,
        "'episode ', t.episode_id, ', language ', language, ', address ', url",
        "NULL",
        without_episode=_NO_EPISODE,
        unusable_row=f"({_USABLE_SUBTITLE}) IS NOT TRUE",
        repeated_row=f"""row_number() OVER (PARTITION BY episode_id, {_LANGUAGE}, {_USABLE_SUBTITLE}
                                            ORDER BY updated_at DESC, t.id DESC) > 1""",
    ),
    "chats": _untidy(
        "chats",
        f"{_WITH_USER} {_WITH_EPISODE}",
        "'episode ', t.episode_id",
        without_user=_NO_USER,
        without_episode=_NO_EPISODE,
        unusable_row="(btrim(content) <> '') IS NOT TRUE",
        no_position="(offset_seconds >= 0) IS NOT TRUE",
    ),
    "ad_records": _untidy(
        "ad_records",
        f"{_WITH_USER} {_WITH_DRAMA} {_WITH_NUMBERED}",
        _DRAMA_AND_NUMBER,
        without_user=_NO_USER,
        unknown_episode=f"(t.playlet_id IS NOT NULL AND {_NO_DRAMA}) OR (t.episode_no IS NOT NULL AND {_NO_EPISODE})",
    ),
    "user_playlet_collects": _untidy(
        "user_playlet_collects",
        f"{_WITH_USER} {_WITH_DRAMA}",
        "'drama ', t.playlet_id",
        without_user=_NO_USER,
        without_drama=_NO_DRAMA,
        repeated_row="row_number() OVER (PARTITION BY t.user_id, d.id ORDER BY t.created_at DESC, t.id DESC) > 1",
    ),
    "user_playlet_episodes": _untidy(
        "user_playlet_episodes",
        f"{_WITH_USER} {_WITH_NUMBERED}",
        _DRAMA_AND_NUMBER,
        without_user=_NO_USER,
        without_episode=_NO_EPISODE,
        repeated_row="row_number() OVER (PARTITION BY t.user_id, e.id ORDER BY updated_at DESC, t.id DESC) > 1",
        no_position=_NO_POSITION,
    ),
    "user_playlet_ledgers": _untidy(
        f"(SELECT * FROM user_playlet_ledgers WHERE {_RECENT})",
        f"{_WITH_USER} {_WITH_DRAMA} {_WITH_NUMBERED}",
        _DRAMA_AND_NUMBER,
        without_user=_NO_USER,
        without_drama=_NO_DRAMA,
        unknown_episode=f"t.episode_no IS NOT NULL AND {_NO_EPISODE}",
        no_position=_NO_POSITION,
    ),
}

# S7. Assumed: a daily rate is in percent, days count from 1, and the withdrawal fee is a part of 1.

PRODUCTS = """
    SELECT id, title, nullif(avatar, ''), coalesce(fold_text, ''), type, status, version_type, support_amount,
           nullif(price, 0), income_duration, nullif(buy_limit, 0), nullif(run_limit, 0),
           nullif(total_amount_limit, -1), buy_tips_level, on_sale_at, last_buy_at
    FROM robots ORDER BY id"""
DAILY_RATES = "SELECT robot_id, day_index, rate FROM robot_daily_income_rates ORDER BY 1, 2, 3"
EXCLUSIVE_BY_CATEGORY = "SELECT bool_or(repurchase_exclusive), bool_or(ai_invest_exclusive) FROM global_parameters"
SAVINGS_SETTINGS = "SELECT max_shares_per_order, max_amount_per_user, instructions FROM tips_param"
WITHDRAWAL_SETTINGS = "SELECT withdraw_min, withdraw_max, withdraw_free_count, withdraw_fee_rate FROM wealth_param"
REBATES = """SELECT name, NULL, rebate FROM tips_param,
                    LATERAL (VALUES ('tips_rebate', tips_rebate), ('consume_rebate', consume_rebate)) r (name, rebate)
             WHERE rebate IS NOT NULL"""
# The values stay out of the report, since one may be a secret.
OTHER_SETTINGS = "SELECT key, NULL, 'a value of ' || length(value) || ' characters' FROM configs"

# S8. These reach the rules' result by another way than the stages do. Each selects a key, whether the row has
# moved since a rehearsal began, and the values to compare. A check that needs them in key order may add that.

EXPECTED_ACCOUNTS = f"""
    SELECT user_id, {_MOVED},
           CASE tips_level {" ".join(f"WHEN {code} THEN {n}" for n, code in enumerate(TEAM_LEVEL_CODES))} ELSE 0 END,
           CASE WHEN NOT %(opened)s AND NOT {_CLOSED} THEN nullif(password, '') END
    FROM users WHERE {_IS_USER}"""
EXPECTED_IDENTITY_COUNT = f"""
    SELECT count(*) FILTER (WHERE btrim(email) <> '') + count(*) FILTER (WHERE btrim(mobile) <> '')
    FROM users WHERE {_IS_USER} AND NOT {_CLOSED}"""


def _links(inviters: str) -> str:
    """Each user with those in their chain. It encodes the known ids, where the stage decodes the chain."""
    return f"""
        SELECT link.user_id, link.moved, known.user_id AS inviter_id, link.position
        FROM (SELECT user_id, {_MOVED} AS moved, upper(btrim(code) COLLATE "C") AS code, position
              FROM users, unnest({_CHAIN}) WITH ORDINALITY chain (code, position) WHERE {_IS_USER}) link
        JOIN (SELECT user_id, 'F' || user_id::numeric * 2 + 1 AS code FROM users WHERE {inviters}
              UNION ALL SELECT user_id, user_id::text FROM users WHERE {inviters}) known USING (code)
        WHERE known.user_id <> link.user_id"""


EXPECTED_CHAINS = f"""
    SELECT user_id, bool_or(moved), array_agg(inviter_id ORDER BY position)::text
    FROM ({_links(_IS_USER)}) links GROUP BY user_id ORDER BY user_id"""
EXPECTED_HEAD_COUNTS = f"""
    SELECT inviter_id, EXISTS (SELECT FROM users WHERE {_MOVED}), count(DISTINCT user_id)
    FROM ({_links(f"type IN ({TEAM_LEADER_TYPES})")}) links GROUP BY inviter_id ORDER BY inviter_id"""
TEAM_LEADERS = f"SELECT user_id FROM users WHERE type IN ({TEAM_LEADER_TYPES})"
EXPECTED_PRODUCTS = f"SELECT id, {_MOVED} FROM robots ORDER BY id"
_CURRENT_DOCUMENTS = f"""
    (SELECT *, bool_or({_MOVED}) OVER (PARTITION BY user_id) AS moved,
            row_number() OVER (PARTITION BY user_id ORDER BY status = {KYC_PENDING} DESC, created_at DESC, id DESC)
     FROM verifications WHERE user_id IN {_USERS} AND {{}}) ranked
    WHERE (status = {KYC_PASSED} OR (status = {KYC_PENDING} AND row_number = 1))"""
EXPECTED_DOCUMENTS = f"""
    SELECT id, moved, user_id, status = {KYC_PASSED}, id_type, upper(btrim(coalesce(country, ''))),
           coalesce(first_name, ''), coalesce(last_name, ''), coalesce(number, ''), nullif(front_url, ''),
           nullif(back_url, '')
    FROM {_CURRENT_DOCUMENTS.format("true")} ORDER BY id"""
EXPECTED_USER_NOTES = f"SELECT user_id, {_MOVED}, comment FROM users WHERE {_HAS_NOTE} AND {_IS_USER} ORDER BY 1"
_OF_NOTED_USER = f"user_id IN (SELECT user_id FROM verifications WHERE {_HAS_NOTE})"
EXPECTED_KYC_NOTES = f"""
    SELECT id, moved, comment FROM {_CURRENT_DOCUMENTS.format(_OF_NOTED_USER)} AND {_HAS_NOTE} ORDER BY id"""

_ADDED = "created_at >= %(moved_since)s"
_OF_USER = f"user_id IN {_USERS}"
_OF_DRAMA = "playlet_id IN (SELECT id FROM playlets)"
_EPISODE_ID = f"(SELECT id AS episode_id, playlet_id, episode_no FROM {_EPISODES} e) e USING (playlet_id, episode_no)"
EXPECTED_GROUPS = f"SELECT id, {_MOVED}, titles FROM playlet_groups"
EXPECTED_DRAMAS = f"""
    SELECT id, {_MOVED}, titles, status = {DRAMA_PUBLISHED}, (SELECT id FROM playlet_groups WHERE id = group_id)
    FROM playlets"""
EXPECTED_MATERIALS = f"SELECT id, {_MOVED}, titles, playlet_id FROM playlet_materials WHERE {_OF_DRAMA}"
EXPECTED_EPISODES = f"""
    SELECT id, {_MOVED}, video_info, playlet_id, episode_no, nullif(btrim(video_id), '') FROM playlet_episodes
    WHERE id IN (SELECT min(id) FROM playlet_episodes WHERE episode_no >= 0 AND {_OF_DRAMA} GROUP BY playlet_id,
                 episode_no)"""
EXPECTED_SUBTITLES = f"""
    SELECT episode_id, bool_or(moved), jsonb_object_agg(language, url)
    FROM (SELECT DISTINCT ON (1, 2) episode_id, {_LANGUAGE} AS language, btrim(url) AS url, {_MOVED} AS moved
          FROM subtitles WHERE {_USABLE_SUBTITLE} AND episode_id IN (SELECT id FROM {_EPISODES} e)
          ORDER BY 1, 2, updated_at DESC, id DESC) latest
    GROUP BY episode_id ORDER BY episode_id"""
EXPECTED_COMMENTS = f"""
    SELECT id, {_ADDED}, user_id, episode_id, greatest(offset_seconds, 0), content FROM chats
    WHERE btrim(content) <> '' AND {_OF_USER} AND episode_id IN (SELECT id FROM {_EPISODES} e)"""
EXPECTED_AD_VIEWS = f"""
    SELECT id, {_ADDED}, user_id, episode_id FROM ad_records LEFT JOIN {_EPISODE_ID} WHERE {_OF_USER}"""
EXPECTED_FAVOURITES = f"""
    SELECT * FROM (SELECT DISTINCT ON (user_id, playlet_id) id, {_ADDED}, user_id, playlet_id
                   FROM user_playlet_collects WHERE {_OF_USER} AND {_OF_DRAMA}
                   ORDER BY user_id, playlet_id, created_at DESC, id DESC) latest"""
EXPECTED_PROGRESS = f"""
    SELECT * FROM (SELECT DISTINCT ON (user_id, episode_id) id, {_MOVED}, user_id, episode_id,
                          greatest(position_seconds, 0)
                   FROM user_playlet_episodes JOIN {_EPISODE_ID} WHERE {_OF_USER}
                   ORDER BY user_id, episode_id, updated_at DESC, id DESC) latest"""
EXPECTED_HISTORY = f"""
    SELECT id, {_ADDED}, user_id, playlet_id, episode_id, greatest(position_seconds, 0), created_at::text
    FROM user_playlet_ledgers LEFT JOIN {_EPISODE_ID} WHERE {_RECENT} AND {_OF_USER} AND {_OF_DRAMA}"""
