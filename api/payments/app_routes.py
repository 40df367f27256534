from fastapi import APIRouter

from api.bodies import RawBody
from api.calls import Anyone, Done, Nothing, SignedInUser
from lumbung.core.money import PositiveAmount
from lumbung.core.paging import Items, Page, PageRequest
from lumbung.core.records import Input, Name
from lumbung.payments import callbacks, terms
from lumbung.payments.order_numbers import OrderRef
from lumbung.payments.terms import Terms
from lumbung.payments.topups import checkouts
from lumbung.payments.topups import queries as topup_queries
from lumbung.payments.topups import service as topups
from lumbung.payments.topups.schemas import InAppTopupRequest, TopupCancellation, TopupOrdered, TopupRequest, TopupView
from lumbung.payments.withdrawals import queries as withdrawal_queries
from lumbung.payments.withdrawals import saved_accounts
from lumbung.payments.withdrawals import service as withdrawals
from lumbung.payments.withdrawals.saved_accounts import NewPayoutAccount, PayoutAccount, PayoutAccountRef
from lumbung.payments.withdrawals.schemas import Cancellation, Quote, WithdrawalRequest, WithdrawalView
from lumbung.providers.payment import Channel

router = APIRouter(tags=["payment"])


class QuoteRequest(Input):
    amount: PositiveAmount
    account_name: Name | None = None  # with it, `needs_review` covers the payee's name too


@router.post("/v1/asset/payment-terms")
def payment_terms(body: Nothing, call: SignedInUser) -> Terms:
    with call.begin() as conn:
        return terms.read(conn, call.runtime, call.user_id)


@router.post("/v1/asset/topup")
def topup(body: TopupRequest, call: SignedInUser) -> TopupOrdered:
    """Open `pay_url`, then read the order until it is no longer PENDING."""
    return topups.order(call.runtime, call.user_id, body)


@router.post("/v1/asset/topup-in-app")
def topup_in_app(body: InAppTopupRequest, call: SignedInUser) -> TopupView:
    """Show `qr_string` or `virtual_account_number`, or open `pay_url`, then read the order."""
    return topups.order_in_app(call.runtime, call.user_id, body)


@router.post("/v1/asset/topup-cancel")
def cancel_topup(body: TopupCancellation, call: SignedInUser) -> TopupView:
    """Possible while it is unpaid. Money that arrives all the same is credited."""
    return checkouts.cancel(call.runtime, call.user_id, body)


@router.post("/v1/asset/topup-list")
def list_topups(body: PageRequest, call: SignedInUser) -> Page[TopupView]:
    with call.begin() as conn:
        return topup_queries.topups_of(conn, call.user_id, body)


@router.post("/v1/asset/topup-detail")
def topup_detail(body: OrderRef, call: SignedInUser) -> TopupView:
    with call.begin() as conn:
        return topup_queries.own_topup(conn, call.user_id, body.order_no)


@router.post("/v1/asset/payout-account-list")
def list_payout_accounts(body: Nothing, call: SignedInUser) -> Items[PayoutAccount]:
    with call.begin() as conn:
        return Items(items=saved_accounts.of_user(conn, call.user_id))


@router.post("/v1/asset/payout-account-save")
def save_payout_account(body: NewPayoutAccount, call: SignedInUser) -> PayoutAccount:
    """Needs a fresh authenticator code. Saving an account again renames it."""
    masked = call.masked(body.for_receipt)
    return call.idempotent(
        masked, PayoutAccount, lambda conn, _: saved_accounts.add(conn, call.runtime, call.user_id, body)
    )


@router.post("/v1/asset/payout-account-remove")
def remove_payout_account(body: PayoutAccountRef, call: SignedInUser) -> Done:
    with call.begin() as conn:
        saved_accounts.remove(conn, call.user_id, body.payout_account_id)
    return Done()


@router.post("/v1/asset/withdraw-channels")
def withdrawal_channels(body: Nothing, call: SignedInUser) -> Items[Channel]:
    return Items(items=withdrawals.channels(call.runtime))


@router.post("/v1/asset/withdraw-quote")
def quote_withdrawal(body: QuoteRequest, call: SignedInUser) -> Quote:
    with call.begin() as conn:
        return withdrawals.quote(conn, call.runtime, call.user_id, body.amount, body.account_name)


@router.post("/v1/asset/withdraw")
def withdraw(body: WithdrawalRequest, call: SignedInUser) -> WithdrawalView:
    """Needs passed KYC, a bound authenticator and a fresh code."""
    masked = call.masked(body.for_receipt)
    return call.idempotent(
        masked, WithdrawalView, lambda conn, _: withdrawals.withdraw(conn, call.runtime, call.user, body)
    )


@router.post("/v1/asset/withdraw-cancel")
def cancel_withdrawal(body: Cancellation, call: SignedInUser) -> WithdrawalView:
    """Possible while it is REVIEW, QUEUED or WAITING_FUNDS."""
    return withdrawals.cancel(call.runtime, call.user_id, body)


@router.post("/v1/asset/withdraw-list")
def list_withdrawals(body: PageRequest, call: SignedInUser) -> Page[WithdrawalView]:
    with call.begin() as conn:
        return withdrawal_queries.withdrawals_of(conn, call.user_id, body)


@router.post("/v1/asset/withdraw-detail")
def withdrawal_detail(body: OrderRef, call: SignedInUser) -> WithdrawalView:
    with call.begin() as conn:
        return withdrawal_queries.own_withdrawal(conn, call.user_id, body.order_no)


@router.post("/callbacks/xendit", include_in_schema=False)
def xendit_callback(body: RawBody, call: Anyone) -> Done:
    callbacks.accept(call.runtime, call.request.headers, body)
    return Done()
