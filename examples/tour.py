"""One user's money, from registration to withdrawal, on a running embedded stack.

Run `.venv/bin/python examples/tour.py [DATA_DIR]` while `./dev up` is running. It moves that stack's clock by 31 days.
"""

import json
import secrets
import sys
import time
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import TypeVar

import httpx
import pyotp
from PIL import Image

from lumbung_client import AdminClient, AppClient, proof
from lumbung_client.replies import Proposal

T = TypeVar("T")

DAY_SECONDS = 86_400
WAIT_SECONDS_MAX = 90


class Tour:
    def __init__(self, app: AppClient, admin: AdminClient, second_admin: AdminClient, sandbox: httpx.Client) -> None:
        self.app, self.admin, self.second_admin, self.sandbox = app, admin, second_admin, sandbox

    def run(self) -> None:
        self.fund_the_reserve()
        user_id, _ = self.register(self.app)
        self.top_up()
        self.send_to_a_number()
        holding_id = self.save()
        self.grant_a_vault(user_id)
        self.let_a_month_pass(holding_id)
        self.check_the_proof(user_id)
        self.withdraw_everything()
        print("\nThe wallet's activity:")
        for row in reversed(list(self.app.activity())):
            about = row.counterparty.name if row.counterparty else row.title or ""
            print(f"  {row.transaction_no}  {row.type:<18}{row.balance_change:>+8f}  {row.status:<11}{about}")

    def fund_the_reserve(self) -> None:
        """Yield and grants are the operator's money, paid in beforehand."""
        self.play_the_world("/deposit", amount_idr=1_000_000)
        self.second_admin.approve(self.admin.fund(1000, "Tour").approval_id)
        print(f"Two admins recorded a deposit. The reserve holds {self.admin.coverage().reserve:f} COIN.")

    def register(self, app: AppClient) -> tuple[int, str]:
        number = f"+62812{secrets.randbelow(10**8):08d}"
        app.send_code(number, "REGISTER")
        messages = wait_for(lambda: self.sandbox.get("/messages", params={"target": number}).json()["items"])
        user_id = app.register(number, messages[-1]["code"], secrets.token_urlsafe()).user_id
        print(f"{number} got a code by {messages[-1]['channel']} and is user {user_id}.")
        return user_id, number

    def top_up(self) -> None:
        order = self.app.top_up(500_000)
        self.play_the_world("/pay", order_no=order.order_no)
        print(f"A top-up of Rp 500,000 put {wait_for(self.app.available):f} COIN in the wallet.")

    def send_to_a_number(self) -> None:
        with AppClient(self.app.url) as friend:
            _, number = self.register(friend)
            friend.update_profile(nickname="Warung")
            recipient = self.app.recipient(number.replace("+62", "0"))
            sent = self.app.transfer(recipient.user_id, "25", note="Lunch")
            print(f"25 COIN went to that number, shown as {recipient.nickname}, in transaction {sent.transaction_no}.")
            row = next(friend.activity())
            print(f'Their activity list shows {row.transaction_no}: {row.balance_change:+f} COIN, "{row.note}".')

    def save(self) -> int:
        product_id = self.admin.create_product(
            title="Tour, 10 days",
            unit_price="100",
            duration_days=10,
            yield_mode="FIXED",
            default_rate="0.02",
            settle_mode="FROZEN",
            status="ON_SALE",
        )
        quote = self.app.quote(product_id, shares=3)
        holding = self.app.buy(product_id, shares=3, terms_id=quote.terms_id)
        print(f"{holding.price:f} COIN went into savings, and their yield of {holding.total_yield:f} into escrow.")
        return holding.holding_id

    def grant_a_vault(self, user_id: int) -> None:
        plan = {"name": "Bonus", "basis": "Welcome bonus", "first_wait_days": 30, "first_ratio": "0.05"}
        plan |= {"period_days": 30, "step_ratio": "0.10"}
        grant = self.admin.write(
            "/v1/admin/treasury/grant-vault", Proposal, user_id=user_id, amount="200", reason="Tour", plan=plan
        )
        self.second_admin.approve(grant.approval_id)
        vault = next(self.app.vaults())
        print(f"A vault holds a bonus of {vault.total:f} COIN, in {len(vault.schedule)} releases.")

    def let_a_month_pass(self, holding_id: int) -> None:
        self.play_the_world("/clock/advance", seconds=31 * DAY_SECONDS)
        released = wait_for(lambda: next(self.app.vaults()).released)
        earned = wait_for(lambda: self.app.holding(holding_id).paid_yield)
        print(f"After 31 days the savings have matured with {earned:f} COIN, and the vault has released {released:f}.")

    def check_the_proof(self, user_id: int) -> None:
        """The new day has its own snapshot of what is owed, and this user is in it."""
        next_day = self.app.profile().created_at.timestamp() + DAY_SECONDS
        wait_for(lambda: httpx.get(f"{self.app.url}/transparency.json").json().get("as_of", 0) > next_day)
        counted = proof.verify(self.app.proof(), self.app.transparency(), user_id=user_id)
        print(f"The user's proof shows their {counted.amount:f} COIN in the published total of {counted.owed:f}.")

    def withdraw_everything(self) -> None:
        photo = BytesIO()
        Image.new("RGB", (320, 200)).save(photo, "JPEG")
        kyc = self.app.submit_kyc(
            country="ID",
            first_name="Tour",
            document_type="KTP",
            number=f"{secrets.randbelow(10**16):016d}",
            front=photo.getvalue(),
            back=photo.getvalue(),
            holder=photo.getvalue(),
        )
        self.admin.pass_kyc(kyc.kyc_id)
        authenticator = pyotp.TOTP(self.app.generate_otp().secret)
        self.app.bind_otp(authenticator.now)
        order = self.app.withdraw(
            self.app.available(),
            # A code works once. A person would wait for the next one, which the server already accepts.
            otp=lambda: authenticator.at(int(time.time()) + authenticator.interval),
            channel_code="ID_BCA",
            account_number="1234567890",
            account_name="Tour",
        )
        wait_for(lambda: self.app.withdrawal(order.order_no).status == "SUCCEEDED")
        print(f"With passed KYC and an authenticator code, Rp {order.payout_idr:,f} was paid to the user's bank.")

    def play_the_world(self, path: str, /, **body: object) -> None:
        self.sandbox.post(path, json=body).raise_for_status()


def wait_for(read: Callable[[], T]) -> T:
    """What follows a request is a workflow's work, and takes a moment."""
    deadline = time.monotonic() + WAIT_SECONDS_MAX
    while not (value := read()):
        if time.monotonic() > deadline:
            raise SystemExit(f"Nothing happened for {WAIT_SECONDS_MAX} seconds. See the stack's logs.")
        time.sleep(0.2)
    return value


def main(data_dir: str = ".lumbung") -> None:
    stack_file = Path(data_dir) / "stack.json"
    if not stack_file.exists():
        raise SystemExit(f"No stack is running on {data_dir}. Start one with ./dev up.")
    stack = json.loads(stack_file.read_text())
    with (
        AppClient(stack["app_url"]) as app,
        AdminClient(stack["admin_url"]) as admin,
        AdminClient(stack["admin_url"]) as second_admin,
        httpx.Client(base_url=stack["sandbox_url"], timeout=60) as sandbox,
    ):
        admin.login(**stack["admins"][0])
        second_admin.login(**stack["admins"][1])
        Tour(app, admin, second_admin, sandbox).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
