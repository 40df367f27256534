"""What a feature brings, stated once in its `feature.py`, and the catalog that gathers it.

Lower packages reach higher ones only through `runtime.catalog`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from types import ModuleType
from typing import Any, Generic, NamedTuple, Protocol

from sqlalchemy import Connection, TextualSelect
from typing_extensions import TypeVar

from lumbung.core.activity import ActivityKind
from lumbung.core.clock import Clock
from lumbung.core.errors import Refusal
from lumbung.core.findings import Check
from lumbung.core.lookup_keys import HashedColumn
from lumbung.core.money import Amount
from lumbung.core.outbox import WorkflowKind
from lumbung.core.records import Record, UnixTime
from lumbung.core.settings.schemas import Setting

K = TypeVar("K")
V = TypeVar("V")
# The runtime that some hooks are handed. It carries the catalog, so it stands above this module.
R_contra = TypeVar("R_contra", contravariant=True, default=Any)
R = TypeVar("R", default=Any)


class ApprovalAction(Protocol):
    """A `staff.approvals.Action`, as far as the packages below `staff` know it."""

    @property
    def name(self) -> str: ...


class Due(NamedTuple):
    """Money that becomes spendable on a business day."""

    day: date
    kind: str
    amount: Decimal


class Closure(Record):
    """One reason that intake is closed."""

    reason: str  # a stable name, such as "CASH_SHORT"
    problem: str
    remedy: str


class ProviderBalance(NamedTuple):
    """In COIN, as the books stood at one moment. Money in flight makes the real figure a range."""

    booked: Decimal
    at_least: Decimal
    at_most: Decimal
    confirmed: Decimal  # the account's flows at that moment
    moved_out: Decimal
    deposited: Decimal  # by the operator, in all, as far as the provider has reported
    withdrawn: Decimal
    drawn: Decimal  # the part of that which pairs with a drawing of the same amount

    @property
    def gap(self) -> Decimal:
        """What is missing for certain."""
        return max(Decimal(0), self.booked - self.at_most)


class CashLine(Record):
    """A movement that the provider's statement should show."""

    entry_id: int  # its first in the ledger
    reference: str  # the order number; for a fee, that of its order or else the provider's id
    biz_type: str
    amount: Amount  # in COIN, negative when it leaves the provider
    at: UnixTime


class ProviderAccount(Protocol[R_contra]):
    """The operator's account at the payment provider, as far as the treasury knows it."""

    def measure(self, runtime: R_contra, *, thorough: bool = False) -> ProviderBalance: ...

    def lines_between(self, conn: Connection, since: datetime, until: datetime) -> list[CashLine]: ...

    def overdue_reviews(self, conn: Connection, clock: Clock) -> tuple[int, Decimal]: ...


@dataclass(frozen=True, kw_only=True)
class Feature(Generic[R]):
    errors: Sequence[ModuleType] = ()  # the modules that define its refusals
    settings: Sequence[type[Setting]] = ()
    actions: Sequence[ApprovalAction] = ()
    workflows: Sequence[WorkflowKind] = ()
    checks: Sequence[Check] = ()
    # What keeps a user's account from closing. Users and staff see the names.
    open_business: Mapping[str, Callable[[Connection, int], bool]] = field(default_factory=dict)
    # For a number of days from today. Today also holds what is overdue.
    falling_due: Sequence[Callable[[Connection, Clock, int], Iterable[Due]]] = ()
    # Judged at each request for new money.
    intake_closures: Sequence[Callable[[Connection, R], Iterable[Closure]]] = ()
    # What keeps holders from their money, and what each is owed. `core.held` makes both.
    obstacles: Sequence[TextualSelect] = ()
    debts: Sequence[TextualSelect] = ()
    activity: Sequence[ActivityKind] = ()  # how its entries read in a holder's history
    # For a holder's data export: a SELECT that takes %(user_id)s, by file name. No secrets, and no words of staff.
    personal_data: Mapping[str, str] = field(default_factory=dict)
    hashed_columns: Sequence[HashedColumn] = ()  # what a change of the lookup key rewrites
    provider_account: ProviderAccount[R] | None = None
    # Run for each new user. One that fails is undone and logged, and the registration stands.
    welcomes: Sequence[Callable[[Connection, Clock, int], object]] = ()
    # Delete what need not be kept of a user, as their account closes.
    erasures: Sequence[Callable[[Connection, int], object]] = ()


class Catalog(Generic[R]):
    def __init__(self, features: Sequence[Feature[R]]) -> None:
        self.features = features
        self.refusals = _unique((each.code, each) for feature in features for each in _refusals(feature))
        self.settings = _unique((each.key, each) for feature in features for each in feature.settings)
        self.actions = _unique((each.name, each) for feature in features for each in feature.actions)
        self.workflows = _unique((each.name, each) for feature in features for each in feature.workflows)
        self.checks = _unique((each.__name__, each) for feature in features for each in feature.checks)
        self.open_business = _unique(each for feature in features for each in feature.open_business.items())
        self.falling_due = [each for feature in features for each in feature.falling_due]
        self.intake_closures = [each for feature in features for each in feature.intake_closures]
        self.obstacles = [each for feature in features for each in feature.obstacles]
        self.debts = [each for feature in features for each in feature.debts]
        self.activity = [each for feature in features for each in feature.activity]
        self.personal_data = _unique(each for feature in features for each in feature.personal_data.items())
        self.hashed_columns = [each for feature in features for each in feature.hashed_columns]
        self.welcomes = [each for feature in features for each in feature.welcomes]
        self.erasures = [each for feature in features for each in feature.erasures]

    @property
    def provider_account(self) -> ProviderAccount[R]:
        (account,) = (feature.provider_account for feature in self.features if feature.provider_account)
        return account


def _refusals(feature: Feature) -> list[type[Refusal]]:
    return [
        each
        for module in feature.errors
        for each in vars(module).values()
        if isinstance(each, type) and Refusal in each.__mro__[1:] and each.__module__ == module.__name__
    ]


def _unique(pairs: Iterable[tuple[K, V]]) -> dict[K, V]:
    found: dict[K, V] = {}
    for key, value in pairs:
        if key in found:
            raise TypeError(f"{found[key]} and {value} are both known as {key}")
        found[key] = value
    return found
