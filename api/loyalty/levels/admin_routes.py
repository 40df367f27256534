from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Done, Nothing, needs
from lumbung.core import refs
from lumbung.core.paging import Items, Listing, Window
from lumbung.core.records import Id, Input
from lumbung.core.versions import Versioned
from lumbung.loyalty.ladders import Ladder, Track
from lumbung.loyalty.levels import queries, rebuilds, rules, tiers
from lumbung.loyalty.levels.rebuilds import Rebuild, RebuildRequest
from lumbung.loyalty.levels.rules import Rules, RulesEdit, Version
from lumbung.loyalty.levels.schemas import LevelChange, StandingSearch, StandingView
from lumbung.loyalty.levels.tiers import NewTier, Tier, TierEdit
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin", tags=["level"])

Reader = Annotated[AdminCall, needs(Permission.LOYALTY_READ)]
Manager = Annotated[AdminCall, needs(Permission.LOYALTY_MANAGE)]


class RulesRef(Input):
    ladder: Ladder
    version: Version | None = None


class VersionSearch(Window):
    ladder: Ladder


class TierSearch(Input):
    track: Track | None = None


class TierRef(Input):
    tier_id: refs.Serial[Id]


class RebuildRef(Input):
    rebuild_id: refs.Serial[Id]


class EditableTier(Tier, Versioned):
    edit_type = TierEdit


@router.post("/level/ladders")
def list_ladders(body: Nothing, call: Manager) -> Items[Rules]:
    """The three growth tracks and the two exhibition ladders, each with its current rules."""
    with call.begin() as conn:
        return Items(items=[rules.current(conn, ladder) for ladder in Ladder])


@router.post("/level/rules")
def read_rules(body: RulesRef, call: Manager) -> Rules:
    """The current ones, unless a version is named."""
    with call.begin() as conn:
        return rules.get(conn, body.ladder, body.version)


@router.post("/level/versions")
def list_versions(body: VersionSearch, call: Manager) -> Listing[Rules]:
    with call.begin() as conn:
        return rules.versions(conn, body.ladder, body)


@router.post("/level/save-rules")
def save_rules(body: RulesEdit, call: Manager) -> Rules:
    """Levels already held stay as they are until a rebuild."""
    with call.begin() as conn:
        return rules.save(conn, call.clock, call.admin, body)


@router.post("/level/standings")
def list_standings(body: StandingSearch, call: Reader) -> Listing[StandingView]:
    """Highest total first."""
    with call.begin() as conn:
        return queries.search_standings(conn, call.admin, body)


@router.post("/level/changes")
def list_changes(body: StandingSearch, call: Reader) -> Listing[LevelChange]:
    with call.begin() as conn:
        return queries.search_changes(conn, call.admin, body)


@router.post("/tier/list")
def list_tiers(body: TierSearch, call: Manager) -> Items[Tier]:
    with call.begin() as conn:
        return Items(items=tiers.search(conn, body.track))


@router.post("/tier/detail")
def tier_detail(body: TierRef, call: Manager) -> EditableTier:
    with call.begin() as conn:
        return EditableTier.of(tiers.get(conn, body.tier_id))


@router.post("/tier/create")
def create_tier(body: NewTier, call: Manager) -> Tier:
    with call.begin() as conn:
        return tiers.create(conn, call.clock, call.admin, body)


@router.post("/tier/update")
def update_tier(body: TierEdit, call: Manager) -> EditableTier:
    """Those who have entered it get a new frame or badge at the next rebuild."""
    with call.begin() as conn:
        return EditableTier.of(tiers.update(conn, call.clock, call.admin, body))


@router.post("/tier/delete")
def delete_tier(body: TierRef, call: Manager) -> Done:
    """Users keep what it gave them."""
    with call.begin() as conn:
        tiers.delete(conn, call.clock, call.admin, body.tier_id)
    return Done()


@router.post("/rebuild/start")
def start_rebuild(body: RebuildRequest, call: Manager) -> Rebuild:
    """Sets every level on the ladder to what its current rules say, up or down."""
    return call.idempotent(body, Rebuild, lambda conn, _: rebuilds.start(conn, call.clock, call.admin, body))


@router.post("/rebuild/list")
def list_rebuilds(body: Window, call: Manager) -> Listing[Rebuild]:
    with call.begin() as conn:
        return rebuilds.search(conn, body)


@router.post("/rebuild/detail")
def rebuild_detail(body: RebuildRef, call: Manager) -> Rebuild:
    with call.begin() as conn:
        return rebuilds.get(conn, body.rebuild_id)
