import pytest


@pytest.fixture
def attempts(admin):
    """A delivery's attempts as support sees them, by channel."""

    def read(delivery_id):
        found = admin.ok("/v1/admin/delivery/detail", delivery_id=delivery_id)["attempts"]
        return {attempt["channel"]: attempt for attempt in found}

    return read
