from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.paging import Window
from lumbung.core.records import FirstDay, Id, LastDay, Record, UnixTime
from lumbung.dramas.catalogue.schemas import Drama, PlayableEpisode
from lumbung.dramas.subtitles.schemas import Subtitle
from lumbung.dramas.texts import PerLanguage


class Playback(PlayableEpisode):
    position_seconds: int
    subtitles: list[Subtitle]
    next_episode_id: int | None


class Progress(Record):
    episode_id: int
    episode_no: int
    position_seconds: int
    updated_at: UnixTime


class Resume(Record):
    favourite: bool
    latest: Progress | None
    episodes: list[Progress]


class Watched(Record):
    history_id: int
    drama_id: int
    titles: PerLanguage
    covers: PerLanguage
    episode_id: int | None  # null when the episode no longer plays
    episode_no: int | None
    position_seconds: int
    watched_at: UnixTime


class Favourite(Drama):
    added_at: UnixTime


class AdReport(RepeatableRequest):
    episode_id: Id | None = None


class AdSearch(Window):
    user_id: refs.User[Id] | None = None
    drama_id: refs.Drama[Id] | None = None
    since: FirstDay | None = None
    until: LastDay | None = None


class AdView(Record):
    ad_view_id: refs.Serial[int]
    user_id: refs.User[int]
    drama_id: refs.Drama[int] | None
    episode_id: refs.Episode[int] | None
    created_at: UnixTime


class ViewSearch(Window):
    drama_id: refs.Drama[Id] | None = None
    episode_id: refs.Episode[Id] | None = None
    since: FirstDay | None = None
    until: LastDay | None = None


class DailyViews(Record):
    day: str
    drama_id: refs.Drama[int]
    views: int
