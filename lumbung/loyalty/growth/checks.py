from collections.abc import Iterator

from sqlalchemy import Connection

from lumbung.core.findings import Finding, find
from lumbung.loyalty.ladders import TRACKS
from lumbung.loyalty.levels import service as levels


def tracks_match_facts(conn: Connection) -> Iterator[Finding]:
    for track in TRACKS:
        yield from find(
            conn,
            f"""SELECT %(track)s::text || ' of user ' || user_id,
                       format('is %%s, but its facts come to %%s', coalesce(total, 0), coalesce(summed, 0))
                FROM ({levels.OF_LADDER}) standing
                FULL JOIN (SELECT user_id, least(sum(amount), %(total_max)s) AS summed FROM growth_facts
                           WHERE track = %(ladder)s AND counted GROUP BY 1) facts USING (user_id)
                WHERE coalesce(total, 0) <> coalesce(summed, 0)""",
            track=track,
            ladder=track,
            total_max=levels.TOTAL_MAX,
        )
