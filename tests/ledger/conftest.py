import pytest

from lumbung.ledger.posting import apply_mutations


@pytest.fixture
def post(engine, clock):
    """Posts the mutations in a transaction of their own."""

    def run(*mutations):
        with engine.begin() as conn:
            return apply_mutations(conn, mutations, at=clock.now())

    return run
