from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from lumbung.paging import Items
from lumbung.records import Input, Name
from lumbung.settings import editing
from lumbung.settings.editing import SettingDraft, SettingSaved, SettingView
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/setting", tags=["setting"])

Manager = Annotated[AdminCall, needs(Permission.SETTINGS_MANAGE)]


class SettingKey(Input):
    key: Name


@router.post("/list")
def list_settings(body: Nothing, call: Manager) -> Items[SettingView]:
    with call.begin() as conn:
        return Items(items=editing.list_settings(conn))


@router.post("/get")
def get_setting(body: SettingKey, call: Manager) -> SettingView:
    with call.begin() as conn:
        return editing.view_setting(conn, body.key)


@router.post("/save")
def save_setting(body: SettingDraft, call: Manager) -> SettingSaved:
    with call.begin() as conn:
        return editing.save_setting(conn, call.clock, call.admin, body)
