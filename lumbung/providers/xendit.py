"""Xendit: payment sessions and Payments v3 for money in, Payouts v2 for money out. docs/providers.md says why."""

import hmac
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from pydantic import ValidationError

from lumbung.core.errors import InvalidRequest, Unauthenticated
from lumbung.core.provider_config import XenditConfig
from lumbung.core.records import describe_invalid
from lumbung.providers import xendit_wire as wire
from lumbung.providers.payment import (
    RUPIAH,
    Callback,
    Channel,
    Checkout,
    Destination,
    Dispute,
    Movement,
    Payment,
    Payout,
    ProviderRefused,
    ProviderRejected,
    ProviderUnavailable,
    Purchase,
    Refund,
    TopupChannel,
    Transaction,
)
from lumbung.providers.xendit_http import Quota, XenditHttp, parse

PAGE_SIZE = 50
DISPUTES_PAGE_SIZE = 100

_EVENTS_WITH_SUBJECT = ("payment_session.", "payment.", "payment_request.", "payout.", "refund.")
# A payout that gets one of these can never be made as it stands.
_PLAIN_REJECTIONS = frozenset(
    {
        "API_VALIDATION_ERROR",
        "CHANNEL_CODE_NOT_SUPPORTED",
        "MINIMUM_TRANSFER_LIMIT_ERROR",
        "MAXIMUM_TRANSFER_LIMIT_ERROR",
        "AMOUNT_INCREMENT_NOT_SUPPORTED",
        "RECIPIENT_ACCOUNT_NUMBER_ERROR",
    }
)


class Xendit:
    def __init__(self, config: XenditConfig, quota: Quota | None = None) -> None:
        self._config = config
        self._http = XenditHttp(config, quota)

    def open_checkout(self, purchase: Purchase, channels: Sequence[TopupChannel]) -> Checkout:
        session = {
            "reference_id": purchase.reference,
            "session_type": "PAY",
            "mode": "PAYMENT_LINK",
            "amount": _number(purchase.amount_idr),
            "currency": RUPIAH,
            "country": "ID",
            "allowed_payment_channels": list(channels),
        }
        if purchase.return_url:
            session |= dict.fromkeys(("success_return_url", "cancel_return_url"), purchase.return_url)
        try:
            lasting = session | {"expires_at": _timestamp(purchase.expires_at)}
            return self._http.fetch(wire.Session, "POST /sessions", json=lasting).meaning()
        except ProviderRefused as refused:
            if refused.code != "INVALID_EXPIRY_DATE":
                raise
        # Xendit does not say how long a session may last. Its own default is always accepted.
        return self._http.fetch(wire.Session, "POST /sessions", json=session).meaning()

    def request_payment(self, purchase: Purchase, channel: TopupChannel) -> Checkout:
        properties: dict[str, str | None] = {}  # A QRIS code's life cannot be set.
        if channel.is_virtual_account:
            properties = {"display_name": "Top-up", "expires_at": _timestamp(purchase.expires_at)}
        elif channel.redirects:
            properties = dict.fromkeys(("success_return_url", "failure_return_url"), purchase.return_url)
        request = {
            "reference_id": purchase.reference,
            "type": "PAY",
            "country": "ID",
            "currency": RUPIAH,
            "request_amount": _number(purchase.amount_idr),
            "capture_method": "AUTOMATIC",
            "channel_code": channel,
            "channel_properties": properties,
        }
        return self._http.fetch(wire.PaymentRequest, "POST /v3/payment_requests", json=request).meaning()

    def read_checkout(self, checkout_id: str) -> Checkout | None:
        shape, path = _kind_of(checkout_id)
        found = self._http.find(shape, f"GET {path}", checkout_id)
        return found.meaning() if found else None

    def close_checkout(self, checkout_id: str) -> None:
        with suppress(ProviderRefused):
            self._http.send(f"POST {_kind_of(checkout_id)[1]}/cancel", checkout_id)

    def simulate_payment(self, checkout_id: str, amount_idr: Decimal) -> None:
        """Only in test mode, and only for what `request_payment` made."""
        self._http.send("POST /v3/payment_requests/{}/simulate", checkout_id, json={"amount": _number(amount_idr)})

    def read_payment(self, payment_id: str) -> Payment | None:
        found = self._http.find(wire.Payment, "GET /v3/payments/{}", payment_id)
        return found.meaning() if found else None

    def send_refund(self, reference: str, payment_id: str, amount: Decimal) -> None:
        refund = {"payment_id": payment_id, "reference_id": reference, "amount": _number(amount), "reason": "OTHERS"}
        try:
            self._http.send("POST /v3/refunds", json=refund)
        except ProviderRefused as refused:
            raise ProviderRejected(refused.code) from None

    def find_refunds(self, payment_id: str) -> list[Refund]:
        try:
            found = self._http.fetch(list[wire.Refund], "GET /v3/refunds", params={"payment_id": payment_id})
        except ProviderRefused as refused:
            if refused.code in ("DATA_NOT_FOUND", "REFUND_NOT_SUPPORTED"):
                return []
            raise
        return [refund.meaning() for refund in found]

    def disputes(self, payment_id: str | None = None) -> list[Dispute]:
        params: dict[str, object] = {"limit": DISPUTES_PAGE_SIZE} | ({"payment_id": payment_id} if payment_id else {})
        found: list[Dispute] = []
        while True:
            page = self._http.fetch(wire.Disputes, "GET /v1/disputes", params=params)
            found += filter(None, (dispute.meaning() for dispute in page.data))
            if not (page.pagination.has_more and page.pagination.next_cursor):
                return found
            params["cursor"] = page.pagination.next_cursor

    def payment_behind(self, movement: Movement, object_id: str) -> str | None:
        endpoint = "GET /v3/refunds/{}" if movement is Movement.REFUND else "GET /v1/disputes/{}"
        found = self._http.find(wire.AboutPayment, endpoint, object_id, absent=(400, 403, 404))
        return found.payment_id if found else None

    def send_payout(self, key: str, reference: str, amount_idr: Decimal, destination: Destination) -> None:
        payout = {
            "reference_id": reference,
            "channel_code": destination.channel_code,
            "channel_properties": {
                "account_number": destination.account_number,
                "account_holder_name": destination.account_name,
            },
            "amount": _number(amount_idr),
            "currency": RUPIAH,
        }
        timeout = self._config.payout_timeout_seconds
        try:
            self._http.send("POST /v2/payouts", json=payout, headers={"Idempotency-key": key}, timeout=timeout)
        except ProviderRefused as refused:
            if refused.code in _PLAIN_REJECTIONS:
                raise ProviderRejected(refused.code) from None
            raise

    def find_payouts(self, reference: str) -> list[Payout]:
        try:
            response = self._http.send("GET /v2/payouts", params={"reference_id": reference, "limit": PAGE_SIZE})
        except ProviderRefused as refused:
            if (refused.status, refused.code) == (404, "DATA_NOT_FOUND"):
                return []
            raise
        # The documentation shows a bare array, and Xendit's own SDK expects a page.
        if response.content.lstrip().startswith(b"["):
            found = parse(response, list[wire.Payout])
        else:
            page = parse(response, wire.Paged[wire.Payout])
            if page.has_more:
                raise ProviderUnavailable(f"Xendit has more than {PAGE_SIZE} payouts under one reference.")
            found = page.data
        return [payout.meaning() for payout in found if payout.reference_id == reference]

    def payout_channels(self) -> list[Channel]:
        found = self._http.fetch(list[wire.Channel], "GET /payouts_channels", params={"currency": RUPIAH})
        return [channel.meaning() for channel in found]

    def available_idr(self) -> Decimal:
        params = {"account_type": "CASH", "currency": RUPIAH}
        return self._http.fetch(wire.Balance, "GET /balance", params=params).balance

    def transactions(
        self, updated_since: datetime, after_id: str | None = None
    ) -> Iterator[tuple[list[Transaction], bool]]:
        while True:
            params = {"updated[gte]": _timestamp(updated_since), "limit": PAGE_SIZE}
            params |= {"after_id": after_id} if after_id else {}
            page = self._http.fetch(wire.Paged[wire.Transaction], "GET /transactions", params=params)
            has_more = page.has_more and bool(page.data)
            yield [transaction.meaning() for transaction in page.data], has_more
            if not has_more:
                return
            after_id = page.data[-1].id

    def read_callback(self, headers: Mapping[str, str], body: bytes) -> Callback | None:
        token = self._config.callback_token.get_secret_value()
        if not hmac.compare_digest(headers.get("x-callback-token", "").encode(), token.encode()):
            raise Unauthenticated("The callback token is missing or wrong.")
        try:
            event = wire.Event.model_validate_json(body).event
            if event.startswith("dispute."):  # These alone come without an envelope.
                return wire.EventSubject.model_validate_json(body).meaning(event)
            if event.startswith(_EVENTS_WITH_SUBJECT):
                return wire.Envelope.model_validate_json(body).data.meaning(event)
        except ValidationError as error:
            raise InvalidRequest(describe_invalid(error)) from None
        return None


def _kind_of(checkout_id: str) -> tuple[type[wire.Session | wire.PaymentRequest], str]:
    if checkout_id.startswith("pr-"):
        return wire.PaymentRequest, "/v3/payment_requests/{}"
    return wire.Session, "/sessions/{}"


def _number(amount: Decimal) -> int | float:
    """Rupiah are whole. Only the refund of a foreign payment can have cents."""
    return int(amount) if amount == int(amount) else float(amount)


def _timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
