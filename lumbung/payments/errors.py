from lumbung.core.errors import Refusal
from lumbung.core.money import Coin


class OrderNotFound(Refusal, code=21001, status=404):
    """There is no such order."""


class AmountTooSmall(Refusal, code=21002, status=400):
    """The amount is below the minimum."""


class AmountTooLarge(Refusal, code=21003, status=400):
    """The amount is above the maximum for one request."""


class TooManyOpenOrders(Refusal, code=21004, status=409):
    """Pay one of your open top-ups, or wait for it to expire."""


class OrderExpired(Refusal, code=21005, status=409):
    """This top-up ended before it got a way to be paid. Make a new one."""


class FeeChanged(Refusal, code=21006, status=409):
    """The fee is now more than max_fee. Ask for a new quote."""


class WithdrawalAlreadySent(Refusal, code=21007, status=409):
    """This withdrawal has been sent or has ended."""


class WithdrawalNotInReview(Refusal, code=21008, status=409):
    """This withdrawal is not waiting for review."""


class PayoutsOnHold(Refusal, code=21009, status=503):
    """Withdrawals wait while the books are compared with the payment provider's. Try again shortly."""


class PaymentNotFound(Refusal, code=21010, status=404):
    """There is no such payment."""


class NotInSuspense(Refusal, code=21011, status=409):
    """This payment is not waiting in suspense."""


class OnlyRefundable(Refusal, code=21012, status=409):
    """This payment is in another currency or has no open account to go to. It can only be refunded."""


class NotTakenBack(Refusal, code=21013, status=409):
    """Only a credited payment that the provider has returned to the payer can be reversed."""


class RefundUnderWay(Refusal, code=21014, status=409):
    """The provider is refunding this payment, or it is disputed. Wait for the outcome."""


class MoneyStillHeld(Refusal, code=21015, status=409, loss=Coin):
    """The wallet lacks some of it, and the holder has savings or an open withdrawal. Wait, or accept the loss."""


class BalanceLimitReached(Refusal, code=21030, status=409):
    """This top-up, with those that are open, would take the balance above its limit. Passing KYC may raise it."""


class MonthlyLimitReached(Refusal, code=21031, status=409):
    """This top-up would take this month's top-ups above their limit."""


class ChannelNotOffered(Refusal, code=21040, status=400):
    """This top-up cannot be paid that way. Choose another."""


class OrderNotCancellable(Refusal, code=21041, status=409):
    """This top-up has been paid."""


class PayoutAccountNotFound(Refusal, code=21042, status=404):
    """There is no such saved payout account."""


class TooManyPayoutAccounts(Refusal, code=21043, status=409):
    """Remove a saved payout account first."""


class NoPayoutAccount(Refusal, code=21044, status=409):
    """A payout needs a payment in rupiah, and a payer who has withdrawn before or has saved a payout account."""
