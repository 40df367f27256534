from lumbung.core.errors import Fault, Refusal
from lumbung.core.money import Coin


class InsufficientFunds(Refusal, code=20001, status=409):
    """The available balance is too low."""


class ReserveInsufficient(Refusal, code=20002, status=409, free_reserve=Coin, reserve=Coin):
    """The operator's free reserve cannot pay for this."""


class AlreadyReversed(Refusal, code=20003, status=409):
    """This entry has been reversed already."""


class BalanceTooLarge(Refusal, code=20004, status=409):
    """The balance would pass the largest amount that the books can hold."""


class InvalidMutation(Fault):
    """The calling code asked for something that no rule allows."""
