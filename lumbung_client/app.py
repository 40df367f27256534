"""One user's view of the app API."""

import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from lumbung_client import replies
from lumbung_client.dramas import DramaCalls
from lumbung_client.errors import OutcomeUnknown, Refused, Unreachable
from lumbung_client.loyalty import LoyaltyCalls
from lumbung_client.replies import Items, Reply, SignedIn
from lumbung_client.savings import SavingsCalls
from lumbung_client.transport import Money, Otp, decimal_text

_REFRESH = "/v1/user/refresh"


class AppClient(SavingsCalls, LoyaltyCalls, DramaCalls):
    def __init__(
        self,
        url: str,
        *,
        refresh_token: str | None = None,
        device_name: str | None = None,
        on_signed_out: Callable[["AppClient"], object] | None = None,
        **options: Any,
    ) -> None:
        """`on_signed_out` is called when the tokens cannot be refreshed, and may sign in again."""
        super().__init__(url, **options)
        self.refresh_token = refresh_token
        self.device_name = device_name
        self.on_signed_out = on_signed_out
        self._renewing = threading.RLock()

    def send_code(
        self, target: str, scene: Literal["REGISTER", "LOGIN", "RESET", "BIND"], *, by_sms: bool = False
    ) -> replies.CodeSent:
        channel = "SMS" if by_sms else None
        return self.send("/v1/user/send-code", replies.CodeSent, target=target, scene=scene, channel=channel)

    def register(self, target: str, code: str, password: str, *, invite_code: str | None = None) -> SignedIn:
        return self._sign_in("/v1/user/register", target=target, code=code, password=password, invite_code=invite_code)

    def login(self, target: str, password: str | None = None, *, code: str | None = None) -> SignedIn:
        fields = {"target": target, "password": password, "code": code}
        # A code works once. A password can be tried again, which at worst leaves a spare sign-in.
        return self._sign_in("/v1/user/login", repeatable=code is None, **fields)

    def logout(self, *, everywhere: bool = False) -> None:
        self.send("/v1/user/logout", Reply, everywhere=everywhere)
        self.access_token = self.refresh_token = None

    def reset_password(self, target: str, code: str, password: str) -> SignedIn:
        return self._sign_in("/v1/user/reset-password", target=target, code=code, password=password)

    def profile(self) -> replies.Profile:
        return self.read("/v1/user/profile", replies.Profile)

    def update_profile(self, *, nickname: str | None = None, remove_avatar: bool = False) -> replies.Profile:
        return self.send("/v1/user/update-profile", replies.Profile, nickname=nickname, remove_avatar=remove_avatar)

    def set_avatar(self, picture: bytes) -> replies.Profile:
        return self.upload("/files/avatar", replies.Profile, picture)

    def card(self, user_id: int) -> replies.Card:
        return self.read("/v1/user/card", replies.Card, user_id=user_id)

    def export_data(self, password: str, *, otp: Otp | None = None) -> bytes:
        """A ZIP of CSV files."""
        return self.send("/v1/user/export", replies.File, password=password, otp=otp).content

    def close_account(self, password: str, *, forfeit_remainder: bool = False, otp: Otp | None = None) -> None:
        self.send("/v1/user/close", Reply, password=password, forfeit_remainder=forfeit_remainder, otp=otp)
        self.access_token = self.refresh_token = None

    def content(self, language: str | None = None) -> replies.Content:
        return self.read("/v1/content/get", replies.Content, language=language)

    def coverage(self) -> replies.PublicCoverage:
        return self.read("/v1/treasury/coverage", replies.PublicCoverage)

    def coverage_history(self, days: int | None = None) -> list[replies.PublicCoverage]:
        return self.read("/v1/treasury/coverage-history", Items[replies.PublicCoverage], days=days).items

    def proof(self, snapshot_id: int | None = None) -> bytes:
        """The holder's proof file, to keep or to give to `lumbung_client.proof.verify`."""
        return self.read("/v1/treasury/proof", replies.File, snapshot_id=snapshot_id).content

    def transparency(self, snapshot_id: int | None = None) -> bytes:
        """The published file that a proof is checked against."""
        named = {"snapshot_id": snapshot_id} if snapshot_id else {}
        return self.get("/transparency.json", replies.File, **named).content

    def attachment(self) -> replies.Attachment | None:
        """The address or number that staff attached, while it can be cancelled."""
        return self.profile().attachment

    def cancel_attachment(self) -> None:
        """If it had taken effect, this sign-in ends with all the others."""
        self.send("/v1/user/cancel-attachment", Reply)

    def confirm_attachment(
        self, *, password: str | None = None, target: str | None = None, code: str | None = None
    ) -> None:
        """With the old password, or with an old address or number and a LOGIN code that was sent to it."""
        self.send("/v1/user/confirm-attachment", Reply, password=password, target=target, code=code)

    def generate_otp(self) -> replies.OtpSecret:
        return self.send("/v1/user/otp-generate", replies.OtpSecret)

    def bind_otp(self, code: Otp, *, password: str | None = None) -> None:
        """The password is needed unless this sign-in gave it in the last ten minutes."""
        self.send("/v1/user/otp-bind", Reply, code=code, password=password)

    def unbind_otp(self, password: str, otp: Otp) -> None:
        self.send("/v1/user/otp-unbind", Reply, password=password, otp=otp)

    def change_password(self, password: str, new_password: str) -> SignedIn:
        """Ends every other sign-in."""
        return self._keep(self.send("/v1/user/change-password", SignedIn, password=password, new_password=new_password))

    def bind_identity(self, target: str, code: str, password: str, *, otp: Otp | None = None) -> None:
        """With a BIND code that was sent to `target`, and `otp` if an authenticator is bound."""
        self.send("/v1/user/bind-identity", Reply, target=target, code=code, password=password, otp=otp)

    def sign_ins(self) -> list[replies.SignIn]:
        return self.read("/v1/user/sign-ins", Items[replies.SignIn]).items

    def end_sign_in(self, sign_in_id: str) -> None:
        self.send("/v1/user/end-sign-in", Reply, sign_in_id=sign_in_id)

    def freeze(self) -> None:
        self._call("/v1/user/freeze", Reply, {}, repeatable=True)

    def unfreeze(self, password: str, *, otp: Otp | None = None) -> None:
        self.send("/v1/user/unfreeze", Reply, password=password, otp=otp)

    def safety(self) -> replies.Safety:
        return self.read("/v1/user/safety", replies.Safety)

    def allowance(self) -> replies.Allowance:
        return self.read("/v1/asset/transfer-allowance", replies.Allowance)

    def submit_kyc(
        self,
        *,
        country: str,
        first_name: str,
        last_name: str | None = None,
        document_type: str,
        number: str,
        front: bytes,
        back: bytes,
        holder: bytes,
    ) -> replies.Kyc:
        """The three photos are JPEG, PNG, WebP or HEIC."""
        photo_ids = {
            f"{side}_photo_id": self.upload("/files/kyc-photo", replies.Photo, content).photo_id
            for side, content in (("front", front), ("back", back), ("holder", holder))
        }
        document = {"country": country, "document_type": document_type, "number": number}
        return self.send(
            "/v1/kyc/submit", replies.Kyc, first_name=first_name, last_name=last_name, **document, **photo_ids
        )

    def notices(self, *, unread_only: bool = False) -> Iterator[replies.Notice]:
        """Newest first."""
        return self.pages("/v1/notice/list", replies.Notice, unread_only=unread_only)

    def unread_notices(self) -> int:
        return self.read("/v1/notice/unread-count", replies.Unread).unread

    def mark_read(self, notice_id: int, *, and_older: bool = False) -> int:
        """Returns how many are still unread."""
        return self.read("/v1/notice/mark-read", replies.Unread, notice_id=notice_id, and_older=and_older).unread

    def notice_language(self) -> str | None:
        return self.read("/v1/notice/language", replies.NoticeLanguage).language

    def set_notice_language(self, language: str) -> None:
        self.read("/v1/notice/set-language", Reply, language=language)

    def register_push(self, token: str) -> None:
        """It lasts as long as this sign-in."""
        self.read("/v1/notice/register-push", Reply, token=token)

    def drop_push(self) -> None:
        self.read("/v1/notice/drop-push", Reply)

    def kyc(self) -> replies.Kyc | None:
        return self.read("/v1/kyc/status", replies.KycStanding).record

    def balances(self) -> list[replies.Balance]:
        return self.read("/v1/asset/balances", Items[replies.Balance]).items

    def available(self, currency: str = "COIN") -> Decimal:
        return {balance.currency: balance.available for balance in self.balances()}[currency]

    def balances_at(self, moment: datetime) -> list[replies.Balance]:
        return self.read("/v1/asset/balances-at", Items[replies.Balance], at=moment).items

    def activity(self, **filters: object) -> Iterator[replies.Activity]:
        """Newest first. The filters are `types`, `direction`, `currency`, `with_user_id`, `since` and `until`."""
        return self.pages("/v1/asset/activity", replies.Activity, **filters)

    def receipt(self, transaction_no: str) -> replies.Receipt:
        return self.read("/v1/asset/receipt", replies.Receipt, transaction_no=transaction_no)

    def statement(self, **filters: object) -> bytes:
        """A CSV file of the `entries` that these filters choose."""
        return self.read("/v1/asset/statement", replies.File, **filters).content

    def recipient(self, target: str) -> replies.Recipient:
        """By mobile number, e-mail address or user id."""
        return self.read("/v1/asset/recipient", replies.Recipient, target=target)

    def recent_recipients(self) -> list[replies.Recipient]:
        return self.read("/v1/asset/recent-recipients", Items[replies.Recipient]).items

    def entries(self, **filters: object) -> Iterator[replies.Entry]:
        """Newest first. The filters are `biz_type`, `currency`, `since` and `until`."""
        return self.pages("/v1/asset/ledger", replies.Entry, **filters)

    def transfer(
        self,
        to_user_id: int,
        amount: Money,
        *,
        note: str | None = None,
        otp: Otp | None = None,
        request_id: str | None = None,
    ) -> replies.Transferred:
        fields = {"to_user_id": to_user_id, "amount": decimal_text(amount), "note": note, "otp": otp}
        return self.write("/v1/asset/transfer", replies.Transferred, request_id=request_id, **fields)

    def payment_terms(self) -> replies.PaymentTerms:
        return self.read("/v1/asset/payment-terms", replies.PaymentTerms)

    def topups(self) -> Iterator[replies.Topup]:
        return self.pages("/v1/asset/topup-list", replies.Topup)

    def top_up(
        self, amount_idr: int, *, return_url: str | None = None, request_id: str | None = None
    ) -> replies.TopupOrder:
        fields = {"amount_idr": amount_idr, "return_url": return_url}
        return self.write("/v1/asset/topup", replies.TopupOrder, request_id=request_id, **fields)

    def top_up_in_app(
        self, amount_idr: int, channel_code: str, *, return_url: str | None = None, request_id: str | None = None
    ) -> replies.Topup:
        """By QRIS, a virtual account or an e-wallet, which needs `return_url`."""
        fields = {"amount_idr": amount_idr, "channel_code": channel_code, "return_url": return_url}
        return self.write("/v1/asset/topup-in-app", replies.Topup, request_id=request_id, **fields)

    def cancel_topup(self, order_no: str, *, request_id: str | None = None) -> replies.Topup:
        return self.write("/v1/asset/topup-cancel", replies.Topup, request_id=request_id, order_no=order_no)

    def topup(self, order_no: str) -> replies.Topup:
        return self.read("/v1/asset/topup-detail", replies.Topup, order_no=order_no)

    def quote_withdrawal(self, amount: Money, *, account_name: str | None = None) -> replies.WithdrawalQuote:
        return self.read(
            "/v1/asset/withdraw-quote", replies.WithdrawalQuote, amount=decimal_text(amount), account_name=account_name
        )

    def withdraw(
        self,
        amount: Money,
        *,
        otp: Otp,
        channel_code: str | None = None,
        account_number: str | None = None,
        account_name: str | None = None,
        payout_account_id: int | None = None,
        save_account: bool = False,
        max_fee: Money | None = None,
        request_id: str | None = None,
    ) -> replies.Withdrawal:
        return self.write(
            "/v1/asset/withdraw",
            replies.Withdrawal,
            request_id=request_id,
            amount=decimal_text(amount),
            otp=otp,
            channel_code=channel_code,
            account_number=account_number,
            account_name=account_name,
            payout_account_id=payout_account_id,
            save_account=save_account or None,
            max_fee=None if max_fee is None else decimal_text(max_fee),
        )

    def withdrawal_channels(self) -> list[replies.Channel]:
        return self.read("/v1/asset/withdraw-channels", Items[replies.Channel]).items

    def withdrawals(self) -> Iterator[replies.Withdrawal]:
        return self.pages("/v1/asset/withdraw-list", replies.Withdrawal)

    def payout_accounts(self) -> list[replies.PayoutAccount]:
        return self.read("/v1/asset/payout-account-list", Items[replies.PayoutAccount]).items

    def save_payout_account(
        self,
        *,
        otp: Otp,
        channel_code: str,
        account_number: str,
        account_name: str,
        label: str | None = None,
        request_id: str | None = None,
    ) -> replies.PayoutAccount:
        return self.write(
            "/v1/asset/payout-account-save",
            replies.PayoutAccount,
            request_id=request_id,
            otp=otp,
            channel_code=channel_code,
            account_number=account_number,
            account_name=account_name,
            label=label,
        )

    def remove_payout_account(self, payout_account_id: int) -> None:
        self.send("/v1/asset/payout-account-remove", Reply, payout_account_id=payout_account_id)

    def withdrawal(self, order_no: str) -> replies.Withdrawal:
        return self.read("/v1/asset/withdraw-detail", replies.Withdrawal, order_no=order_no)

    def cancel_withdrawal(self, order_no: str, *, request_id: str | None = None) -> replies.Withdrawal:
        return self.write("/v1/asset/withdraw-cancel", replies.Withdrawal, request_id=request_id, order_no=order_no)

    def vaults(self) -> Iterator[replies.Vault]:
        return self.pages("/v1/vault/list", replies.Vault)

    def decline_vault(
        self, vault_id: int, *, otp: Otp | None = None, request_id: str | None = None
    ) -> replies.Declined:
        """Gives back, for good, what a granted vault has still to release."""
        return self.write("/v1/vault/decline", replies.Declined, request_id=request_id, vault_id=vault_id, otp=otp)

    def gifts(self) -> list[replies.Gift]:
        return self.read("/v1/gift/list", Items[replies.Gift]).items

    def send_gift(
        self,
        gift: replies.Gift,
        to_user_ids: Sequence[int],
        quantity: int = 1,
        *,
        currency: Literal["COIN", "CONSUME"] = "COIN",
        otp: Otp | None = None,
        request_id: str | None = None,
    ) -> replies.GiftSent:
        """Refused if the price has changed since `gift` was listed, or the share has fallen."""
        return self.write(
            "/v1/gift/send",
            replies.GiftSent,
            request_id=request_id,
            gift_id=gift.gift_id,
            price=decimal_text(gift.price),
            receiver_share=decimal_text(gift.receiver_share),
            to_user_ids=list(to_user_ids),
            quantity=quantity,
            currency=currency,
            otp=otp,
        )

    def _sign_in(self, path: str, *, repeatable: bool = False, **fields: object) -> SignedIn:
        return self._keep(self._call(path, SignedIn, fields | {"device_name": self.device_name}, repeatable=repeatable))

    def _keep(self, signed_in: SignedIn) -> SignedIn:
        self.access_token, self.refresh_token = signed_in.access_token, signed_in.refresh_token
        return signed_in

    def _renew_sign_in(self, path: str, refused_token: str | None) -> bool:
        if path == _REFRESH:
            return False
        with self._renewing:
            if self.access_token == refused_token and not self._refresh() and self.on_signed_out:
                self.on_signed_out(self)
            return self.access_token != refused_token

    def _refresh(self) -> bool:
        # The server answers a prompt repeat with the same pair, and ends the sign-in at a late one. So a token that may
        # have arrived is repeated now, and dropped if that fails.
        token, self.refresh_token = self.refresh_token, None
        if token is None:
            return False
        try:
            self._keep(self._call(_REFRESH, SignedIn, {"refresh_token": token}, repeatable=True))
        except Unreachable:
            self.refresh_token = token
            raise
        except (Refused, OutcomeUnknown):
            return False
        return True
