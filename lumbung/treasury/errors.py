from lumbung.core.errors import Refusal
from lumbung.core.money import Coin


class IntakeClosed(Refusal, code=22001, status=409):
    """No new money is taken until what customers are already owed is covered, and is not held back."""


class CashInsufficient(Refusal, code=22002, status=409, held=Coin):
    """The books show less cash than this in that account."""


class NotReversible(Refusal, code=22003, status=409):
    """This entry cannot be reversed."""


class EntryNotFound(Refusal, code=22004, status=404):
    """There is no such entry."""


class OperationNotFound(Refusal, code=22005, status=404):
    """There is no such treasury operation."""


class ShortfallSmaller(Refusal, code=22006, status=409, shortfall=Coin):
    """The shortfall is smaller than this."""


class CheckNotFound(Refusal, code=22007, status=404):
    """There is no such check of the books."""


class StatementNotFound(Refusal, code=22008, status=404):
    """There is no such statement."""


class LayoutNotFound(Refusal, code=22040, status=404):
    """There is no such remembered layout."""


class NoSuchDifference(Refusal, code=22041, status=409):
    """This line has no such difference now. Look at the statement again."""


class LineHasOrder(Refusal, code=22042, status=409):
    """An order for this line waits for approval. Have it approved or rejected first."""


class CannotPair(Refusal, code=22043, status=409):
    """That record is paired with another line, or is not one of this account's."""


class WebhookNotFound(Refusal, code=22009, status=404):
    """There is no such webhook or delivery."""


class WebhookTargetRefused(Refusal, code=22010, status=400):
    """A webhook's target must be an https URL on the public internet."""


class TooManyWebhooks(Refusal, code=22011, status=409):
    """There are too many active webhooks. Switch one off first."""


class WebhookTestFailed(Refusal, code=22030, status=409):
    """The target did not take the test event."""
