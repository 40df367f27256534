"""The catalogue is open to anyone. Playing, and all that a user keeps, needs a sign-in."""

from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import Field

from api.calls import Anyone, Done, Nothing, SignedInUser
from lumbung.core.files.stores import media_type
from lumbung.core.paging import Items, Page, PageRequest
from lumbung.core.records import Id, Input
from lumbung.dramas.catalogue import groups, materials, pictures
from lumbung.dramas.catalogue import queries as catalogue
from lumbung.dramas.catalogue.groups import Group
from lumbung.dramas.catalogue.materials import Material, MaterialPageRequest
from lumbung.dramas.catalogue.schemas import Browse, Drama, DramaRef, DramaWithEpisodes, EpisodeRef
from lumbung.dramas.comments import service as comments
from lumbung.dramas.comments.schemas import Comment, CommentPageRequest, CommentRef, NewComment
from lumbung.dramas.playback import ads, favourites, history
from lumbung.dramas.playback import service as playback
from lumbung.dramas.playback.schemas import AdReport, AdView, Favourite, Playback, Resume, Watched
from lumbung.dramas.settings import DramaSettings
from lumbung.dramas.texts import Seconds

router = APIRouter(tags=["drama"])


class LegacyRef(Input):
    legacy_id: Id = Field(description="The drama's id in 1.0.")


class PlayRequest(EpisodeRef):
    encrypted: bool = Field(False, description="Send each stream's `url` encrypted, for the existing app.")


class Position(EpisodeRef):
    position_seconds: Seconds


class HistoryClearing(Input):
    drama_id: Id | None = None


@router.post("/v1/drama/list")
def list_dramas(body: Browse, call: Anyone) -> Page[Drama]:
    """Those with an episode that plays."""
    with call.begin_on_replica() as conn:
        return catalogue.browse(conn, body)


@router.post("/v1/drama/popular")
def popular_dramas(body: Nothing, call: Anyone) -> Items[Drama]:
    """The 20 most viewed in the last seven business days."""
    with call.begin_on_replica() as conn:
        return Items(items=catalogue.popular(conn, call.clock))


@router.post("/v1/drama/groups")
def list_groups(body: Nothing, call: Anyone) -> Items[Group]:
    with call.begin_on_replica() as conn:
        return Items(items=groups.published(conn))


@router.post("/v1/drama/detail")
def drama_detail(body: DramaRef, call: Anyone) -> DramaWithEpisodes:
    with call.begin_on_replica() as conn:
        return catalogue.detail(conn, body.drama_id)


@router.post("/v1/drama/by-legacy-id")
def drama_by_legacy_id(body: LegacyRef, call: Anyone) -> DramaWithEpisodes:
    """Opens a link that 1.0 gave out. An imported drama has a new `drama_id`."""
    with call.begin_on_replica() as conn:
        return catalogue.by_legacy_id(conn, body.legacy_id)


@router.post("/v1/drama/materials")
def list_materials(body: MaterialPageRequest, call: Anyone) -> Page[Material]:
    with call.begin_on_replica() as conn:
        return materials.published(conn, body)


@router.get(f"/files/{pictures.FOLDER}/{{name}}", response_class=Response)
def picture(name: Annotated[str, Path(pattern=pictures.NAME_PATTERN)], call: Anyone) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
    return Response(call.runtime.files.get(f"{pictures.FOLDER}/{name}"), media_type=media_type(name), headers=headers)


@router.post("/v1/drama/play")
def play(body: PlayRequest, call: SignedInUser) -> Playback:
    """Streams, best first, with subtitles and the saved position. Counts a view, once a day."""
    with call.begin() as conn:
        played = playback.play(conn, call.clock, call.runtime.files, call.user_id, body.episode_id)
        return playback.with_encrypted_urls(played, call.runtime.config.play_url_key) if body.encrypted else played


@router.post("/v1/drama/save-position")
def save_position(body: Position, call: SignedInUser) -> Done:
    with call.begin() as conn:
        playback.save_position(conn, call.clock, call.user_id, body.episode_id, body.position_seconds)
    return Done()


@router.post("/v1/drama/resume")
def resume(body: DramaRef, call: SignedInUser) -> Resume:
    """Where the user stopped in each episode, and whether the drama is a favourite."""
    with call.begin() as conn:
        return playback.resume(conn, call.user_id, body.drama_id)


@router.post("/v1/drama/history")
def watch_history(body: PageRequest, call: SignedInUser) -> Page[Watched]:
    with call.begin_on_replica() as conn:
        return history.of_user(conn, call.user_id, body)


@router.post("/v1/drama/clear-history")
def clear_history(body: HistoryClearing, call: SignedInUser) -> Done:
    with call.begin() as conn:
        history.clear(conn, call.user_id, body.drama_id)
    return Done()


@router.post("/v1/drama/favourite")
def favourite(body: DramaRef, call: SignedInUser) -> Done:
    with call.begin() as conn:
        favourites.add(conn, call.clock, call.user_id, body.drama_id)
    return Done()


@router.post("/v1/drama/unfavourite")
def unfavourite(body: DramaRef, call: SignedInUser) -> Done:
    with call.begin() as conn:
        favourites.remove(conn, call.user_id, body.drama_id)
    return Done()


@router.post("/v1/drama/favourites")
def list_favourites(body: PageRequest, call: SignedInUser) -> Page[Favourite]:
    with call.begin() as conn:
        return favourites.of_user(conn, call.user_id, body)


@router.post("/v1/drama/ad-view")
def report_ad_view(body: AdReport, call: SignedInUser) -> AdView:
    redis, settings = call.runtime.redis, call.runtime.settings.get(DramaSettings)
    return call.idempotent(
        body, AdView, lambda conn, _: ads.record(conn, call.clock, redis, settings, call.user_id, body.episode_id)
    )


@router.post("/v1/comment/post")
def post_comment(body: NewComment, call: SignedInUser) -> Comment:
    settings = call.runtime.settings.get(DramaSettings)
    with call.begin() as conn:
        return comments.post(conn, call.clock, call.runtime.redis, settings, call.user_id, body)


@router.post("/v1/comment/list")
def list_comments(body: CommentPageRequest, call: SignedInUser) -> Page[Comment]:
    """In the order in which they appear, from `from_seconds` on."""
    with call.begin_on_replica() as conn:
        return comments.of_episode(conn, call.user_id, body)


@router.post("/v1/comment/delete")
def delete_comment(body: CommentRef, call: SignedInUser) -> Done:
    with call.begin() as conn:
        comments.withdraw(conn, call.clock, call.user_id, body.comment_id)
    return Done()
