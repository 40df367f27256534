"""A mutation of each kind, on a route that the rules allow."""

from decimal import Decimal

from lumbung.ledger import mutations
from lumbung.ledger.mutations import Account, BizType, Kind
from tests.support.people import new_key

WALLET_KINDS = [kind for kind in Kind if kind is not Kind.MOVE]


def mutation(kind, user_id, amount, key=None, reference="test"):
    amount, named = Decimal(amount), {"key": key or new_key(), "reference": reference}
    outgoing = {"biz_type": BizType.WITHDRAWAL, **named}
    match kind:
        case Kind.INCOME:
            return mutations.income(user_id, amount, source=Account.PROVIDER, biz_type=BizType.TOPUP, **named)
        case Kind.EXPENSE:
            return mutations.expense(user_id, amount, destination=Account.PROVIDER, **outgoing)
        case Kind.FREEZE:
            return mutations.freeze(user_id, amount, **outgoing)
        case Kind.UNFREEZE:
            return mutations.unfreeze(user_id, amount, **outgoing)
        case Kind.SETTLE_FROZEN:
            return mutations.settle_frozen(user_id, amount, destination=Account.PROVIDER, **outgoing)
