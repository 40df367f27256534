"""Browsing, watching and commenting."""

from collections.abc import Iterator
from datetime import datetime

from lumbung_client.paging import PagingTransport
from lumbung_client.replies import Items, Reply


class Titled(Reply):
    titles: dict[str, str]


class Group(Titled):
    group_id: int


class Drama(Titled):
    drama_id: int
    episode_count: int
    views: int


class Episode(Titled):
    episode_id: int
    episode_no: int
    duration_seconds: int | None


class DramaWithEpisodes(Drama):
    episodes: list[Episode]


class Material(Titled):
    material_id: int
    url: str | None


class Stream(Reply):
    definition: str
    url: str


class Playback(Episode):
    streams: list[Stream]
    position_seconds: int
    next_episode_id: int | None


class Progress(Reply):
    episode_id: int
    position_seconds: int


class Resume(Reply):
    favourite: bool
    latest: Progress | None
    episodes: list[Progress]


class Watched(Titled):
    drama_id: int
    episode_id: int | None
    position_seconds: int
    watched_at: datetime


class AdView(Reply):
    ad_view_id: int


class Comment(Reply):
    comment_id: int
    offset_seconds: int
    content: str
    nickname: str
    mine: bool


class DramaCalls(PagingTransport):
    def dramas(self, **filters: object) -> Iterator[Drama]:
        """The filters are `query`, `group_id` and `order`."""
        return self.pages("/v1/drama/list", Drama, **filters)

    def popular_dramas(self) -> list[Drama]:
        return self.read("/v1/drama/popular", Items[Drama]).items

    def drama_groups(self) -> list[Group]:
        return self.read("/v1/drama/groups", Items[Group]).items

    def drama(self, drama_id: int) -> DramaWithEpisodes:
        return self.read("/v1/drama/detail", DramaWithEpisodes, drama_id=drama_id)

    def drama_by_legacy_id(self, legacy_id: int) -> DramaWithEpisodes:
        """For a link that names the drama's id in 1.0."""
        return self.read("/v1/drama/by-legacy-id", DramaWithEpisodes, legacy_id=legacy_id)

    def materials(self, drama_id: int | None = None) -> Iterator[Material]:
        return self.pages("/v1/drama/materials", Material, drama_id=drama_id)

    def play(self, episode_id: int, *, encrypted: bool = False) -> Playback:
        return self.send("/v1/drama/play", Playback, episode_id=episode_id, encrypted=encrypted)

    def save_position(self, episode_id: int, position_seconds: int) -> None:
        self.send("/v1/drama/save-position", Reply, episode_id=episode_id, position_seconds=position_seconds)

    def resume(self, drama_id: int) -> Resume:
        return self.read("/v1/drama/resume", Resume, drama_id=drama_id)

    def watch_history(self) -> Iterator[Watched]:
        return self.pages("/v1/drama/history", Watched)

    def clear_watch_history(self, drama_id: int | None = None) -> None:
        self.send("/v1/drama/clear-history", Reply, drama_id=drama_id)

    def favourite(self, drama_id: int) -> None:
        self.send("/v1/drama/favourite", Reply, drama_id=drama_id)

    def unfavourite(self, drama_id: int) -> None:
        self.send("/v1/drama/unfavourite", Reply, drama_id=drama_id)

    def favourites(self) -> Iterator[Drama]:
        return self.pages("/v1/drama/favourites", Drama)

    def report_ad_view(self, episode_id: int | None = None, *, request_id: str | None = None) -> AdView:
        return self.write("/v1/drama/ad-view", AdView, request_id=request_id, episode_id=episode_id)

    def comments(self, episode_id: int, *, from_seconds: int = 0) -> Iterator[Comment]:
        return self.pages("/v1/comment/list", Comment, episode_id=episode_id, from_seconds=from_seconds)

    def post_comment(self, episode_id: int, offset_seconds: int, content: str) -> Comment:
        fields = {"episode_id": episode_id, "offset_seconds": offset_seconds, "content": content}
        return self.send("/v1/comment/post", Comment, **fields)

    def delete_comment(self, comment_id: int) -> None:
        self.send("/v1/comment/delete", Reply, comment_id=comment_id)
