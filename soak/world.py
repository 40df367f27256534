"""What the clients share, and how it is set up through the public routes."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from io import BytesIO
from typing import Any, TypeVar

import httpx
import pyotp
from PIL import Image
from pydantic import BaseModel

from lumbung_client import AdminClient, AppClient, Retries
from lumbung_client.replies import Items, Reply
from soak.calls import Actor
from soak.model.facts import Facts, Terms
from soak.sandbox import Sandbox
from soak.stack import Stack
from soak.tally import Tally

Row = TypeVar("Row", bound=BaseModel)

USERS = 10
GAME = "Soak game"
OTP_STEP_SECONDS = 30
PAGE_SIZE = 200
_RETRIES = Retries(first_pause_seconds=0.2, longest_pause_seconds=1)

# Each product as staff enter it, with its daily rates written out for the model.
_PRODUCTS: list[tuple[dict[str, Any], list[str]]] = [
    (
        {"unit_price": "33.33", "settle_mode": "CLAIMABLE", "yield_mode": "FIXED", "default_rate": "0.0137931"},
        ["0.0137931"] * 6,
    ),
    (
        {"unit_price": "10", "discounted_price": "9.87654321", "settle_mode": "CLAIMABLE", "yield_mode": "SCHEDULE"}
        | {"daily_rates": ["0.05", "0.03333333"], "default_rate": "0.011"},
        ["0.05", "0.03333333", "0.011", "0.011"],
    ),
    (
        {"unit_price": "50", "discounted_price": "49.5", "settle_mode": "FROZEN", "yield_mode": "LINEAR"}
        | {"min_rate": "0.01", "daily_increment": "0.007", "max_rate": "0.02", "default_rate": "0"},
        ["0.01", "0.017", "0.02"],
    ),
]
_GIFTS = [("1.99999999", "0.33333333"), ("12.5", "1"), ("7", "0")]


class GiftOnSale(Reply):
    gift_id: int
    price: Decimal
    receiver_share: Decimal


@dataclass
class User:
    id: int
    actor: Actor[AppClient]
    authenticator: pyotp.TOTP = field(repr=False)
    code_used_in_step: int = 0

    def take_code(self) -> bool:
        """Whether a fresh code is to be had. There is one for each step of the wall clock."""
        last_step, self.code_used_in_step = self.code_used_in_step, int(time.time()) // OTP_STEP_SECONDS
        return last_step < self.code_used_in_step

    def code(self) -> str:
        """The next step's, which is accepted already and stays so the longest."""
        return self.authenticator.at(int(time.time()), counter_offset=1)


class World:
    def __init__(self, stack: Stack, http: httpx.Client, sandbox: Sandbox, tally: Tally) -> None:
        self.sandbox = sandbox
        self.tally = tally
        self.facts = Facts()
        self._stack, self._http = stack, http
        self.requester, self.approver = (self._sign_in_admin(**admin) for admin in stack.admins)
        self.products = dict(self._create_product(*product) for product in _PRODUCTS)
        self.gifts = [self._create_gift(*gift) for gift in _GIFTS]
        self.requester.client.send("/v1/admin/partner/create", Reply, name=GAME, awarder=False, game=True)
        with ThreadPoolExecutor(4) as threads:
            self.users = list(threads.map(self._enrol, range(USERS)))

    def listing(self, path: str, row: type[Row], /, **filters: object) -> list[Row]:
        """Every row of an admin list."""
        rows: list[Row] = []
        page_type = Items[row]  # type: ignore[valid-type]

        def next_page(admin: AdminClient) -> list[Row]:
            return admin.read(f"/v1/admin/{path}", page_type, offset=len(rows), limit=PAGE_SIZE, **filters).items

        while True:
            rows.extend(page := self.requester.ask(next_page))
            if len(page) < PAGE_SIZE:
                return rows

    def _sign_in_admin(self, username: str, password: str) -> Actor[AdminClient]:
        client = AdminClient(self._stack.admin_url, http=self._http, retries=_RETRIES)
        client.login(username, password)
        return Actor(client, lambda: client.login(username, password))

    def _create_product(self, fields: dict[str, Any], percents: list[str]) -> tuple[int, Terms]:
        product_id = self.requester.client.create_product(
            title=f"{len(percents)} days", duration_days=len(percents), status="ON_SALE", **fields
        )
        return product_id, Terms(
            unit_price=Decimal(str(fields["unit_price"])),
            paid_price=Decimal(str(fields.get("discounted_price", fields["unit_price"]))),
            daily_percents=[Decimal(percent) for percent in percents],
            claimable=fields["settle_mode"] == "CLAIMABLE",
        )

    def _create_gift(self, price: str, share: str) -> GiftOnSale:
        fields = {"name": f"Gift of {price}", "price": price, "receiver_share": share}
        return self.requester.client.send("/v1/admin/gift/create", GiftOnSale, **fields)

    def _enrol(self, number: int) -> User:
        target, password = f"soak{number}@example.com", secrets.token_urlsafe()
        client = AppClient(self._stack.app_urls[0], http=self._http, retries=_RETRIES)
        client.send_code(target, "REGISTER")
        user_id = client.register(target, self.sandbox.code_for(target), password).user_id
        authenticator = pyotp.TOTP(client.generate_otp().secret)
        client.bind_otp(authenticator.now)
        picture = BytesIO()
        Image.new("RGB", (32, 20)).save(picture, "PNG")
        photo = picture.getvalue()
        kyc = client.submit_kyc(
            country="ID",
            first_name="Soak",
            document_type="KTP",
            number=f"{user_id:016d}",
            front=photo,
            back=photo,
            holder=photo,
        )
        self.requester.client.pass_kyc(kyc.kyc_id)
        return User(user_id, Actor(client, lambda: client.login(target, password)), authenticator)
