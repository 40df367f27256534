from pydantic import Field

from lumbung.core import refs
from lumbung.core.records import Id, Input, Name, Record, UnixTime
from lumbung.core.versions import Edit


class Partner(Record):
    partner_id: refs.Serial[int]
    name: str
    client_id: str
    awarder: bool
    game: bool
    active: bool
    created_at: UnixTime


class Credentials(Record):
    partner_id: refs.Serial[int]
    client_id: str
    client_secret: str


class NewPartner(Input):
    name: Name = Field(description="Users see it as source_app. It cannot change.")
    awarder: bool = Field(description="May write points and report exhibitions.")
    game: bool = Field(False, description="Users may spend in it.")


class PartnerEdit(Edit):
    """A field that is left out stays as it is."""

    partner_id: refs.Serial[Id]
    awarder: bool | None = None
    game: bool | None = None
    active: bool | None = None
