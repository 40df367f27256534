from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.core.versions import Versioned
from lumbung.loyalty.rewards import groups, inventory, queries, resources, service
from lumbung.loyalty.rewards.groups import Group, GroupEdit, NewGroup
from lumbung.loyalty.rewards.inventory import InventorySearch, Item
from lumbung.loyalty.rewards.resources import NewResource, Resource, ResourceEdit, ResourceSearch
from lumbung.loyalty.rewards.schemas import RewardJob, RewardSearch
from lumbung.staff import scope
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin", tags=["reward"])

Reader = Annotated[AdminCall, needs(Permission.LOYALTY_READ)]
Manager = Annotated[AdminCall, needs(Permission.LOYALTY_MANAGE)]


class ResourceRef(Input):
    resource_id: refs.Resource[Id]


class GroupRef(Input):
    group_id: refs.RewardGroup[Id]


class RewardRef(Input):
    reward_id: refs.Serial[Id]


class EditableGroup(Group, Versioned):
    edit_type = GroupEdit


class EditableResource(Resource, Versioned):
    edit_type = ResourceEdit


@router.post("/resource/list")
def list_resources(body: ResourceSearch, call: Manager) -> Listing[Resource]:
    with call.begin() as conn:
        return resources.search(conn, body)


@router.post("/resource/detail")
def resource_detail(body: ResourceRef, call: Manager) -> EditableResource:
    with call.begin() as conn:
        return EditableResource.of(resources.get(conn, body.resource_id))


@router.post("/resource/create")
def create_resource(body: NewResource, call: Manager) -> Resource:
    with call.begin() as conn:
        return resources.create(conn, call.clock, call.admin, body)


@router.post("/resource/update")
def update_resource(body: ResourceEdit, call: Manager) -> EditableResource:
    """The type cannot change."""
    with call.begin() as conn:
        return EditableResource.of(resources.update(conn, call.clock, call.admin, body))


@router.post("/resource-group/list")
def list_groups(body: Window, call: Manager) -> Listing[Group]:
    with call.begin() as conn:
        return groups.search(conn, body)


@router.post("/resource-group/detail")
def group_detail(body: GroupRef, call: Manager) -> EditableGroup:
    with call.begin() as conn:
        return EditableGroup.of(groups.get(conn, body.group_id))


@router.post("/resource-group/create")
def create_group(body: NewGroup, call: Manager) -> Group:
    with call.begin() as conn:
        return groups.create(conn, call.clock, call.admin, body)


@router.post("/resource-group/update")
def update_group(body: GroupEdit, call: Manager) -> EditableGroup:
    """Rewards that have not been delivered get the new contents."""
    with call.begin() as conn:
        return EditableGroup.of(groups.update(conn, call.clock, call.admin, body))


@router.post("/reward/list")
def list_rewards(body: RewardSearch, call: Reader) -> Listing[RewardJob]:
    with call.begin() as conn:
        return queries.search(conn, call.admin, body)


@router.post("/reward/detail")
def reward_detail(body: RewardRef, call: Reader) -> RewardJob:
    with call.begin() as conn:
        return queries.detail(conn, call.admin, body.reward_id)


@router.post("/reward/retry")
def retry_reward(body: RewardRef, call: Manager) -> RewardJob:
    """Tries now. A delivered reward stays as it is."""
    with call.begin() as conn:
        return service.retry(conn, call.clock, call.admin, body.reward_id)


@router.post("/reward/inventory")
def user_inventory(body: InventorySearch, call: Reader) -> Listing[Item]:
    """As the user sees it."""
    with call.begin() as conn:
        scope.require_user(conn, call.admin, body.user_id)
        return inventory.search(conn, call.clock, body)
