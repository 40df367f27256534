import pytest

from tests.support.people import new_key


@pytest.fixture
def operate(admin, approve):
    """Asks for a treasury operation and has a second admin approve it. Returns the operation's id."""

    def run(action, /, **fields):
        return approve(admin.ok(f"/v1/admin/treasury/{action}", request_id=new_key(), **fields))["approval_id"]

    return run


@pytest.fixture
def fund(operate):
    """Funds the operator in the books, shortfall first. The sandbox's balance does not change."""
    return lambda amount, **fields: operate("fund", **{"amount": str(amount), "reference": new_key()} | fields)
