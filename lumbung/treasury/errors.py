from lumbung.errors import Refusal


class IntakeClosed(Refusal, code=22001, status=409):
    """No new money is taken until what customers are already owed is covered."""
