"""The catalogue's editors. An update changes only the fields that it names."""

from typing import Annotated

from fastapi import APIRouter

from api.bodies import RAW_UPLOAD, Upload
from api.calls import AdminCall, Done, needs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Record, Url
from lumbung.dramas import episodes
from lumbung.dramas.catalogue import groups, materials, pictures, service
from lumbung.dramas.catalogue.groups import GroupChange, GroupRef, NewGroup, StaffGroup
from lumbung.dramas.catalogue.materials import MaterialChange, MaterialRef, MaterialSearch, NewMaterial, StaffMaterial
from lumbung.dramas.catalogue.schemas import DramaChange, DramaRef, DramaSearch, EpisodeRef, NewDrama, StaffDrama
from lumbung.dramas.episodes import EpisodeChange, EpisodeSearch, NewEpisode, StaffEpisode
from lumbung.dramas.playback import ads, view_counts
from lumbung.dramas.playback.schemas import AdSearch, AdView, DailyViews, ViewSearch
from lumbung.staff.permissions import Permission

router = APIRouter(tags=["drama"])

Editor = Annotated[AdminCall, needs(Permission.DRAMA_MANAGE)]


class PictureStored(Record):
    url: Url


@router.post("/v1/admin/drama/list")
def list_dramas(body: DramaSearch, call: Editor) -> Listing[StaffDrama]:
    with call.begin() as conn:
        return service.search(conn, body)


@router.post("/v1/admin/drama/detail")
def drama_detail(body: DramaRef, call: Editor) -> StaffDrama:
    with call.begin() as conn:
        return service.detail(conn, body.drama_id)


@router.post("/v1/admin/drama/create")
def create_drama(body: NewDrama, call: Editor) -> StaffDrama:
    with call.begin() as conn:
        return service.create(conn, call.clock, call.admin, body)


@router.post("/v1/admin/drama/update")
def update_drama(body: DramaChange, call: Editor) -> StaffDrama:
    with call.begin() as conn:
        return service.update(conn, call.clock, call.admin, body)


@router.post("/v1/admin/drama/delete")
def delete_drama(body: DramaRef, call: Editor) -> Done:
    with call.begin() as conn:
        service.delete(conn, call.clock, call.admin, body.drama_id)
    return Done()


@router.post("/v1/admin/episode/list")
def list_episodes(body: EpisodeSearch, call: Editor) -> Listing[StaffEpisode]:
    with call.begin() as conn:
        return episodes.search(conn, body)


@router.post("/v1/admin/episode/detail")
def episode_detail(body: EpisodeRef, call: Editor) -> StaffEpisode:
    with call.begin() as conn:
        return episodes.detail(conn, body.episode_id)


@router.post("/v1/admin/episode/create")
def create_episode(body: NewEpisode, call: Editor) -> StaffEpisode:
    with call.begin() as conn:
        return episodes.create(conn, call.clock, call.admin, body)


@router.post("/v1/admin/episode/update")
def update_episode(body: EpisodeChange, call: Editor) -> StaffEpisode:
    with call.begin() as conn:
        return episodes.update(conn, call.clock, call.admin, body)


@router.post("/v1/admin/episode/delete")
def delete_episode(body: EpisodeRef, call: Editor) -> Done:
    with call.begin() as conn:
        episodes.delete(conn, call.clock, call.admin, body.episode_id)
    return Done()


@router.post("/v1/admin/drama-group/list")
def list_groups(body: Window, call: Editor) -> Listing[StaffGroup]:
    with call.begin() as conn:
        return groups.search(conn, body)


@router.post("/v1/admin/drama-group/detail")
def group_detail(body: GroupRef, call: Editor) -> StaffGroup:
    with call.begin() as conn:
        return groups.detail(conn, body.group_id)


@router.post("/v1/admin/drama-group/create")
def create_group(body: NewGroup, call: Editor) -> StaffGroup:
    with call.begin() as conn:
        return groups.create(conn, call.clock, call.admin, body)


@router.post("/v1/admin/drama-group/update")
def update_group(body: GroupChange, call: Editor) -> StaffGroup:
    with call.begin() as conn:
        return groups.update(conn, call.clock, call.admin, body)


@router.post("/v1/admin/drama-group/delete")
def delete_group(body: GroupRef, call: Editor) -> Done:
    with call.begin() as conn:
        groups.delete(conn, call.clock, call.admin, body.group_id)
    return Done()


@router.post("/v1/admin/drama-material/list")
def list_materials(body: MaterialSearch, call: Editor) -> Listing[StaffMaterial]:
    with call.begin() as conn:
        return materials.search(conn, body)


@router.post("/v1/admin/drama-material/detail")
def material_detail(body: MaterialRef, call: Editor) -> StaffMaterial:
    with call.begin() as conn:
        return materials.detail(conn, body.material_id)


@router.post("/v1/admin/drama-material/create")
def create_material(body: NewMaterial, call: Editor) -> StaffMaterial:
    with call.begin() as conn:
        return materials.create(conn, call.clock, call.admin, body)


@router.post("/v1/admin/drama-material/update")
def update_material(body: MaterialChange, call: Editor) -> StaffMaterial:
    with call.begin() as conn:
        return materials.update(conn, call.clock, call.admin, body)


@router.post("/v1/admin/drama-material/delete")
def delete_material(body: MaterialRef, call: Editor) -> Done:
    with call.begin() as conn:
        materials.delete(conn, call.clock, call.admin, body.material_id)
    return Done()


@router.post("/files/drama-picture", openapi_extra=RAW_UPLOAD)
def upload_picture(content: Upload, call: Editor) -> PictureStored:
    """JPEG, PNG, WebP or HEIC, up to 10 MB. Its address is public."""
    return PictureStored(url=pictures.store(call.runtime.files, call.runtime.config.public_url, content))


@router.post("/v1/admin/drama/daily-views")
def daily_views(body: ViewSearch, call: Editor) -> Listing[DailyViews]:
    with call.begin_on_replica() as conn:
        return view_counts.by_day(conn, call.clock, body)


@router.post("/v1/admin/drama/ad-views")
def ad_views(body: AdSearch, call: Editor) -> Listing[AdView]:
    with call.begin_on_replica() as conn:
        return ads.search(conn, body)
