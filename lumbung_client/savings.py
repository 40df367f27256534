"""Savings products, and the holdings bought of them."""

from collections.abc import Iterator

from lumbung_client import replies
from lumbung_client.paging import PagingTransport
from lumbung_client.transport import Otp


class SavingsCalls(PagingTransport):
    def products(self) -> Iterator[replies.Product]:
        return self.pages("/v1/product/list", replies.Product)

    def product(self, product_id: int) -> replies.Product:
        return self.read("/v1/product/detail", replies.Product, product_id=product_id)

    def savings_rules(self) -> replies.SavingsRules:
        return self.read("/v1/product/rules", replies.SavingsRules)

    def savings_summary(self) -> replies.SavingsSummary:
        return self.read("/v1/holding/summary", replies.SavingsSummary)

    def quote(self, product_id: int, shares: int = 1) -> replies.Quote:
        return self.read("/v1/product/quote", replies.Quote, product_id=product_id, shares=shares)

    def buy(
        self,
        product_id: int,
        shares: int = 1,
        *,
        terms_id: int | None = None,
        otp: Otp | None = None,
        request_id: str | None = None,
    ) -> replies.Holding:
        """With a quote's `terms_id`, the order is refused if the terms have changed since."""
        fields = {"product_id": product_id, "shares": shares, "terms_id": terms_id, "otp": otp}
        return self.write("/v1/holding/buy", replies.Holding, request_id=request_id, **fields)

    def holdings(self) -> Iterator[replies.Holding]:
        return self.pages("/v1/holding/list", replies.Holding)

    def holding(self, holding_id: int) -> replies.Holding:
        return self.read("/v1/holding/detail", replies.Holding, holding_id=holding_id)

    def claim(self, holding_id: int, *, request_id: str | None = None) -> replies.Payout:
        return self.write("/v1/holding/claim", replies.Payout, request_id=request_id, holding_id=holding_id)

    def redeem(self, holding_id: int, *, otp: Otp | None = None, request_id: str | None = None) -> replies.Payout:
        return self.write("/v1/holding/redeem", replies.Payout, request_id=request_id, holding_id=holding_id, otp=otp)
