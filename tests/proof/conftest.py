import pytest

from lumbung_client.proof import verify


@pytest.fixture
def check(app):
    """Fetches a holder's proof and the published file, and verifies them."""

    def run(user, **named):
        proof = user.post("/v1/treasury/proof", **named)
        return verify(proof.content, app.get("/transparency.json", **named).content, user_id=user.id)

    return run


@pytest.fixture
def crowd(sql):
    """Accounts with nothing, enough for more than one run of blocks."""
    sql("INSERT INTO users (id, created_at) SELECT generate_series(1, 4200), now()")
