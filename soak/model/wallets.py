"""Operations that are over when they are acknowledged."""

from soak.model.books import Books, cut
from soak.model.facts import CashOrder, Credit, GameSpend, Gift, Transfer


def book_transfer(books: Books, transfer: Transfer) -> None:
    books.post(transfer.sender_id, "TRANSFER_OUT", -transfer.amount)
    books.post(transfer.receiver_id, "TRANSFER_IN", transfer.amount)


def book_gift(books: Books, gift: Gift) -> None:
    charged = gift.price_each * len(gift.receiver_ids)
    books.post(gift.sender_id, "GIFT_OUT", -charged, currency=gift.currency)
    books.accounts[_takings(gift.currency)] += charged
    if gift.currency == "COIN":
        share = cut(gift.price_each * gift.receiver_share)
        for receiver_id in gift.receiver_ids:
            books.post(receiver_id, "GIFT_IN", share)
            books.change(reserve=-share)


def book_game_spend(books: Books, spend: GameSpend) -> None:
    books.post(spend.user_id, "GAME_SPEND", -spend.amount, currency=spend.currency)
    books.require(len(spend.reversals) <= 1, "reversals", f"spend {spend.spend_id} was reversed more than once")
    if spend.reversals:
        books.post(spend.user_id, "REVERSAL", spend.amount, currency=spend.currency)
    else:
        books.accounts[_takings(spend.currency)] += spend.amount


def book_credit(books: Books, credit: Credit) -> None:
    if credit.currency == "COIN":
        books.post(credit.user_id, "GOODWILL", credit.amount)
        books.change(reserve=-credit.amount)
    else:
        books.post(credit.user_id, "CONSUME_GRANT", credit.amount, currency=credit.currency)
        books.change(consume_issued=credit.amount)


def book_cash_order(books: Books, order: CashOrder) -> None:
    books.change(
        provider=order.provider_change, bank=order.bank_change, reserve=order.provider_change + order.bank_change
    )


def _takings(currency: str) -> str:
    return "reserve" if currency == "COIN" else "consume_spent"
