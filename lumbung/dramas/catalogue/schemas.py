from enum import auto

from pydantic import Field

from lumbung.core import refs
from lumbung.core.paging import PageRequest, Window
from lumbung.core.records import Choice, Id, Input, Record, UnixTime, Url
from lumbung.core.versions import Edit, Versioned
from lumbung.dramas.shelf import SortWeight, Visibility
from lumbung.dramas.texts import Descriptions, PerLanguage, Pictures, Query, RequiredTitles, StoredPictures
from lumbung.providers.vod import Stream


class DramaOrder(Choice):
    FEATURED = auto()
    NEWEST = auto()


class DramaRef(Input):
    drama_id: refs.Drama[Id]


class EpisodeRef(Input):
    episode_id: refs.Episode[Id]


class Browse(PageRequest):
    query: Query | None = None
    group_id: Id | None = None
    order: DramaOrder = DramaOrder.FEATURED


class Drama(Record):
    drama_id: refs.Serial[int]
    group_id: refs.DramaGroup[int] | None
    titles: PerLanguage
    descriptions: PerLanguage
    covers: StoredPictures
    banner_covers: StoredPictures
    sort_weight: int
    episode_count: int
    views: int
    created_at: UnixTime


class Episode(Record):
    episode_id: refs.Serial[int]
    drama_id: refs.Drama[int]
    episode_no: int
    titles: PerLanguage
    descriptions: PerLanguage
    covers: StoredPictures
    cover_url: Url | None  # a frame of the video
    duration_seconds: int | None


class PlayableEpisode(Episode):
    streams: list[Stream]

    def within(self, seconds: int) -> int:
        """Players overshoot the end a little."""
        return min(seconds, self.duration_seconds or seconds)


class DramaWithEpisodes(Drama):
    episodes: list[Episode]


class NewDrama(Input):
    titles: RequiredTitles
    status: Visibility = Visibility.DRAFT
    descriptions: Descriptions = Field(default_factory=dict)
    covers: Pictures = Field(default_factory=dict)
    banner_covers: Pictures = Field(default_factory=dict)
    group_id: refs.DramaGroup[Id] | None = None
    sort_weight: SortWeight = 0


class DramaChange(DramaRef, Edit):
    """What is left out stays. A `group_id` of null takes the drama out of its group."""

    titles: RequiredTitles | None = None
    status: Visibility | None = None
    descriptions: Descriptions | None = None
    covers: Pictures | None = None
    banner_covers: Pictures | None = None
    group_id: refs.DramaGroup[Id] | None = None
    sort_weight: SortWeight | None = None


class DramaSearch(Window):
    query: Query | None = None
    status: Visibility | None = None
    group_id: refs.DramaGroup[Id] | None = None


class StaffDrama(Drama, Versioned):
    edit_type = DramaChange

    status: Visibility
    legacy_id: refs.Serial[int] | None
