import unicodedata
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from lumbung.core import refs
from lumbung.core.paging import PageRequest, Window
from lumbung.core.records import Id, Input, Record, UnixTime
from lumbung.dramas.catalogue.schemas import EpisodeRef
from lumbung.dramas.comments import words
from lumbung.dramas.texts import Query, Seconds

COMMENT_LENGTH_MAX = 100

_DIRECTION_OVERRIDES = {"LRO", "RLO"}  # they would show a word that the screen reads backwards


def _one_line(text: str) -> str:
    kept = (char for char in text if unicodedata.bidirectional(char) not in _DIRECTION_OVERRIDES)
    return " ".join("".join(" " if unicodedata.category(char) == "Cc" else char for char in kept).split())


class NewComment(EpisodeRef):
    offset_seconds: Seconds
    content: Annotated[
        str, StringConstraints(max_length=COMMENT_LENGTH_MAX), AfterValidator(_one_line), AfterValidator(words.visible)
    ]


class CommentRef(Input):
    comment_id: refs.Serial[Id]


class CommentPageRequest(PageRequest, EpisodeRef):
    from_seconds: Seconds = 0


class CommentSearch(Window):
    user_id: refs.User[Id] | None = None
    drama_id: refs.Drama[Id] | None = None
    episode_id: refs.Episode[Id] | None = None
    removed: bool | None = None
    query: Query | None = None


class Comment(Record):
    """It has no user id, since an id is also a sign-in name."""

    comment_id: int
    offset_seconds: int
    content: str
    nickname: str
    mine: bool
    created_at: UnixTime


class StaffComment(Record):
    comment_id: refs.Serial[int]
    user_id: refs.User[int]
    nickname: str
    drama_id: refs.Drama[int]
    episode_id: refs.Episode[int]
    episode_no: int
    offset_seconds: int
    content: str
    created_at: UnixTime
    removed_at: UnixTime | None
    removed_by: refs.Admin[int] | None
