"""How a feature says what the keys of a kind in `lumbung.core.refs` are called, and which page they open."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from lumbung.core import sql
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission


@dataclass(frozen=True)
class Directory:
    kind: str
    page: str = ""
    argument: str = ""  # the page's name for the key
    _: KW_ONLY
    # A fixed SELECT of `key` and `name`. A key that it does not give this admin is shown bare, with no link.
    rows: str = ""
    visible: Callable[[Admin], Sequence[sql.Condition]] = lambda admin: ()
    picked_with: Sequence[Permission] = ()  # any of these lets an admin list the names
    found_by: str = ""  # a list whose `query` finds them, for a table too large to search by name
    shows_key: bool = False  # where many may have one name
    has_text_keys: bool = False
    spelt: Callable[[str], str] | None = None  # in place of `rows`, where the key is a word
    logged_as: str = ""  # where the audit log has another name for the kind
    booked_as: str = ""  # where the ledger's references have
