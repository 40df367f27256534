from functools import partial

from api.screens.kinds import Action, Caution, Page, Screen, Table, status_in
from lumbung.payments.withdrawals.schemas import Obstacle, Withdrawal

_on_withdrawal = partial(Action, about="order_no", subject="withdrawal/detail", then="withdrawal/list")
_on_payment = partial(Action, about="payment_id", subject="payment/detail")
_NOT_PAID_WHILE = {
    Obstacle.BLOCKED: "its holder is blocked or has frozen the account",
    Obstacle.ON_HOLD: "all payouts are on hold",
    Obstacle.BEHIND_OTHERS: "earlier withdrawals wait for funds",
    Obstacle.NO_FUNDS: "the provider lacks the funds",
    Obstacle.PROVIDER_ERROR: "the provider gives no usable answer",
}


def _approved(withdrawal: Withdrawal) -> str:
    if withdrawal.obstacle:
        return Caution(f"The withdrawal is approved, but is not paid out while {_NOT_PAID_WHILE[withdrawal.obstacle]}.")
    return "The withdrawal is approved, and is queued for payout."


SCREENS: list[Screen] = [
    Table(
        "topup/list",
        "Top-ups",
        about="user_id order_no",
        columns="order_no as Order, user_id, status, amount_idr as Ordered, credited, created_at",
        opens="topup/detail",
        workflow="topup-{id}",
        empty="No top-ups to show.",
    ),
    Page(
        "topup/detail",
        "Top-up",
        about="order_no",
        heading=lambda topup: f"Top-up {topup.order_no}",
        columns="status, user_id, amount_idr as Ordered, credited, created_at, expires_at, paid_at, "
        "channel_code as Paid in the app by, "
        "checkout_id as Provider's checkout, callbacks",
        parts="payment/list",
        workflow="{workflow_id}",
    ),
    Table(
        "withdrawal/list",
        "Withdrawals",
        about="user_id order_no",
        columns="order_no as Order, user_id, status, obstacle, amount, payout_idr, channel_code as To, "
        "created_at as Asked",
        starts_with={"status": "REVIEW"},
        opens="withdrawal/detail",
        workflow="withdrawal-{id}",
        empty="No withdrawals to show.",
    ),
    Page(
        "withdrawal/detail",
        "Withdrawal",
        about="order_no",
        heading=lambda withdrawal: f"Withdrawal {withdrawal.order_no}",
        columns="status, obstacle, user_id, amount, fee_charged as Fee, payout_idr, "
        "channel_code as Bank or wallet, account_name, "
        "account_number, created_at as Asked, review_cause, review_ends_at as Review ends, reviewed_by, "
        "waiting_for_funds_since, sent_at, finished_at, reason, failure_meaning as What that means, note, "
        "payout_id as Provider's payout, attempts, payout_entry_id, callbacks",
        buttons="withdrawal/approve withdrawal/reject",
        parts="kyc/list ledger/list",
        workflow="{workflow_id}",
    ),
    _on_withdrawal(
        "withdrawal/approve",
        "Approve",
        offered=status_in("REVIEW"),
        at_once=True,
        done=_approved,
    ),
    _on_withdrawal(
        "withdrawal/reject",
        "Reject",
        offered=status_in("REVIEW", "QUEUED", "WAITING_FUNDS"),
        grave=True,
        done="The withdrawal is rejected. The money is back in the holder's balance.",
    ),
    Table(
        "payment/list",
        "Payments received",
        about="user_id order_no",
        columns="payment_id, user_id, status, problem, paid_amount as Paid, amount as COIN, received_at",
        starts_with={"status": "SUSPENDED"},
        opens="payment/detail",
        intro="A payment that does not fit its order waits in suspense until it is credited or refunded.",
        empty="No payments to show.",
    ),
    Page(
        "payment/detail",
        "Payment",
        about="payment_id",
        heading=lambda payment: f"Payment {payment.payment_id}",
        columns="status, problem, user_id, paid_amount as Paid, amount as COIN, "
        "order_no as Order, provider_id as Provider's id, received_at, taken_back_at, resolved_at, credit_entry_id, "
        "taken_back_amount as Back with the payer, returned as Booked back, claimed as Taken back or disputed, "
        "frozen, refund_channel_code as Refunded by payout to, "
        "refund_approval_id, refund_attempts, failure_code, failure_meaning as What that means",
        buttons="payment/resolve payment/reverse",
        parts="topup/list",
    ),
    _on_payment("payment/resolve", "Credit or refund", offered=status_in("SUSPENDED")),
    _on_payment(
        "payment/reverse",
        "Reverse",
        offered=lambda payment: payment.status == "CREDITED" and payment.taken_back_at,
        grave=True,
    ),
    Page(
        "payment/queues",
        "Payouts",
        columns="on_hold as Payouts on hold, reviews as In review, overdue_reviews as In review for over a day, "
        "overdue_reviews_amount as Their amount, waiting_funds as Waiting for funds, "
        "waiting_funds_idr as Funds needed, overdue_payouts as Sent over a day ago with no outcome, in_suspense, "
        "to_reverse as Taken back and not reversed, report_read_at as Provider's report read",
    ),
]
