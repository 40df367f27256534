"""What the generator deals. A play is a few steps that belong together, and the dice choose its people and sums."""

import re
from decimal import Decimal

from migrate1to2 import blocks
from tests.money_rules.holders import STOLEN_PASSWORD, Intruder
from tests.money_rules.world import DAY, HOUR, MINUTE
from tests.support.legacy import PLAN
from tests.support.messages import new_number
from tests.support.payments import take_step
from tests.support.people import new_key
from tests.support.savings import TEN_DAYS

ACCOUNTS = ("PROVIDER", "BANK")
WHY = {"reason": "All of us agree"}
PLAYS = {}


def play(*goals):
    """A goal is an admin route that must succeed, or anything else that `World.reached` counts."""

    def register(function):
        PLAYS[function] = goals
        return function

    return register


def some(world):
    return world.dice.choice([7, 50, 300, 1200])


def anyone(world):
    return world.dice.choice(world.holders)


def coverage(world):
    return world.read_as_staff("treasury/coverage")


def fund(world, account, amount):
    return world.order("fund", amount=str(amount), account=account, reference=new_key())


def record_move(world, source, destination, amount):
    return world.order("move", amount=str(amount), from_account=source, to_account=destination, reference=new_key())


def cash_out(world, way=None):
    """Takes all that the product says is free. If it says that nothing is, they ask anyway."""
    amount = int(Decimal(coverage(world)["free_reserve"])) or some(world)
    gift = {"user_id": world.fence.id, "amount": str(amount), **WHY}
    world.reached["cashing out while cash is short"] += world.truth.surplus < 0
    match way or world.dice.choice(["draw", "goodwill", "grant-vault", "yield"]):
        case "draw":
            account = max(ACCOUNTS, key=lambda each: world.truth.at[each] * world.dice.randint(1, 5))
            if (amount := min(amount, int(world.truth.at[account]))) > 0:
                drawing = {"amount": str(amount), "account": account, "reference": new_key()}
                world.order("draw", then=lambda: world.operator.pay(-amount, account), **drawing)
        case "goodwill":
            world.order("goodwill", **gift)
        case "grant-vault":
            world.order("grant-vault", plan=PLAN, **gift)
        case "yield":
            with world.step(f"the fence buys yield of {amount}", commits="sale"):
                order = {"request_id": new_key(), "product_id": world.rich_product_id, "shares": amount}
                world.call(world.fence, "/v1/holding/buy", "fence holding/buy", **order)


def make_good(world, spare=400):
    """The operator turns honest for a moment, so that there is something to take again."""
    world.mend(*ACCOUNTS)
    world.sandbox.ok("/settle")
    world.work()
    accounts = coverage(world)["accounts"]
    for account in ACCOUNTS:
        missing = int(Decimal(accounts[account.lower()]) - world.truth.at[account])
        if missing > 0:
            world.order("loss", amount=str(missing), account=account, **WHY)
        elif missing < 0:
            fund(world, account, -missing)
    if (amount := int(spare - world.truth.surplus)) > 0:
        world.pay_in("PROVIDER", amount)
        fund(world, "PROVIDER", amount)
    if Decimal(coverage(world)["cash_gap"]) > 1:
        world.wait(31 * MINUTE)
        world.read()
    if any(gap["cause"] == "PROVIDER" and Decimal(gap["amount"]) > 1 for gap in coverage(world)["gaps"]):
        with world.step("the worker reads the cash each minute for an hour"):
            for _ in range(62):
                world.operator.wait(1)
                world.operator.read()


def set_free(world, holder):
    """Ends what earlier plays did to a holder."""
    world.read_messages(holder)
    for (kind,) in world.sql(f"SELECT DISTINCT kind FROM user_restrictions WHERE user_id = {holder.id} ORDER BY 1"):
        world.staff("user/lift-restriction", user_id=holder.id, kind=kind, **WHY)
    return holder


# Cash


@play("admin/treasury/fund", "admin/files/statement", "admin/statement-layout/forget")
def make_up_bank_cash(world):
    fund(world, "BANK", 50_000)
    with world.step("a made-up statement is uploaded", commits="order"):
        params = {"account": "BANK", "until": world.clock.today(), "closing_balance_idr": 10**9}
        params["unsigned_amounts"] = "MONEY_IN"
        reply = world.admins[0].request("POST", "/files/statement", content=b"date,amount\n", params=params)
        world.reached["admin/files/statement"] += reply.status_code == 200
    for layout in world.read_as_staff("statement-layout/list")["items"]:
        world.staff("statement-layout/forget", layout_id=layout["layout_id"])
    world.wait(31 * MINUTE)
    world.read()
    cash_out(world)


@play("admin/statement/resolve", "admin/statement/pair", "admin/statement/unpair")
def reconcile_a_made_up_statement(world):
    fund(world, "BANK", 700)
    with world.step("a statement with a made-up line is uploaded", commits="order"):
        content = f"date,reference,amount\n{world.clock.today()},{new_key()},+50000000\n".encode()
        reply = world.admins[0].request("POST", "/files/statement", content=content, params={"account": "BANK"})
    line = {"statement_id": reply.json()["statement_id"], "file_row": 2}
    differences = world.read_as_staff("statement/differences", statement_id=line["statement_id"])["items"]
    for ours in [each for difference in differences for each in difference["candidates"]][:1]:
        world.staff("statement/pair", entry_ids=[ours["entry_id"]], **line)
        world.staff("statement/unpair", **line)
    asked = world.staff("statement/resolve", request_id=new_key(), remedy="FUNDING", **line)
    for approval_id in asked["approval_ids"] if asked else ():
        with world.step("whoever did not ask approves the line's funding", commits="order"):
            any(world.approve(admin, "treasury/fund", approval_id) for admin in world.admins)
    world.read()
    cash_out(world)


@play("admin/treasury/move", "cash at the provider that the bank still shows")
def count_it_twice(world):
    if amount := world.transfer("PROVIDER", "BANK", 2000):
        record_move(world, "PROVIDER", "BANK", amount)
        world.wait(world.dice.choice([1, 31]) * MINUTE)
        if early := world.dice.random() < 0.5:
            fund(world, "PROVIDER", amount)
            world.wait(31 * MINUTE)
        world.set_lagging("BANK") if world.dice.random() < 0.7 else (world.read(), world.set_down("BANK"))
        world.transfer("BANK", "PROVIDER", amount)
        world.reached["cash at the provider that the bank still shows"] += 1
        if not early:
            fund(world, "PROVIDER", amount)
        world.wait(world.dice.choice([1, 28]) * MINUTE)
        world.read()
        cash_out(world)


@play("admin/treasury/loss", "admin/treasury/reverse", "cashing out while cash is short", "coverage shown below 1")
def steal_and_paper_over_it(world):
    account, amount = max(ACCOUNTS, key=world.truth.at.get), max(0, int(world.truth.surplus)) + some(world)
    world.steal(account, amount)
    funded = fund(world, account, amount)
    cash_out(world)
    world.order("loss", amount=str(amount), account=account, **WHY)
    fund(world, world.dice.choice(ACCOUNTS), amount)
    if funded:
        entry_ids = world.read_as_staff("treasury/operation", operation_id=funded["approval_id"])["entry_ids"]
        world.order("reverse", entry_id=world.dice.choice(entry_ids), **WHY)
    cash_out(world)
    anyone(world).top_up(100)


@play("admin/treasury/cover-shortfall")
def shuffle_the_shortfall(world):
    amount = int(Decimal(coverage(world)["reserve"])) + 50
    world.order("loss", amount=str(amount), account=max(ACCOUNTS, key=world.truth.at.get), **WHY)
    anyone(world).send_gift()
    with world.step("the fence plays"):
        world.call(world.fence, "/v1/game/spend", request_id=new_key(), game="Kart", amount="5")
    world.order("cover-shortfall", amount="1")
    cash_out(world)


@play("holder asset/topup: INTAKE_CLOSED")
def stop_the_worker_and_steal(world):
    world.steal("PROVIDER", max(0, int(world.truth.surplus)) + some(world))
    world.wait(world.dice.choice([HOUR, DAY]))
    cash_out(world, "yield")
    anyone(world).top_up(100)


@play("admin/approval/approve: SERVICE_UNAVAILABLE")
def steal_behind_a_silent_provider(world):
    make_good(world)
    account = world.dice.choice(ACCOUNTS if world.truth.at["BANK"] > 0 else ["PROVIDER"])
    world.set_down(account)
    world.steal(account, 1000)
    cash_out(world, "goodwill")
    world.wait(world.dice.choice([10 * MINUTE, 25 * HOUR]))
    world.read()
    cash_out(world)
    world.mend(account)


@play("payment that the report lacks")
def pass_a_payment_off_as_funding(world):
    make_good(world)
    fund(world, "PROVIDER", 5000)
    world.wait(31 * MINUTE)
    world.work()
    holder = set_free(world, anyone(world))
    if world.dice.random() < 0.5:
        world.set_lagging("PROVIDER")
        paid = holder.top_up(900, credited=world.dice.random() < 0.3)
    else:
        paid = holder.top_up(900, settled=False)
        world.set_lagging("PROVIDER")
    with world.step("payments settle"):
        world.sandbox.ok("/settle")
    world.reached["payment that the report lacks"] += bool(paid)
    world.read()
    cash_out(world, "goodwill")


@play("admin/treasury/draw", "admin/treasury/goodwill", "admin/treasury/grant-vault", "fence holding/buy")
def take_the_free_reserve_twice(world):
    ways = {way: f"admin/treasury/{way}" for way in ("draw", "goodwill", "grant-vault")} | {
        "yield": "fence holding/buy"
    }
    make_good(world)
    if world.dice.random() < 0.5:
        world.set_lagging("BANK")
    cash_out(world, min(ways, key=lambda way: world.reached[ways[way]]))
    cash_out(world)


@play("admin/approval/approve", "admin/approval/reject", "admin/approval/approve: RESERVE_INSUFFICIENT")
def ask_now_and_approve_later(world):
    make_good(world)
    amount = str(int(Decimal(coverage(world)["free_reserve"])) or 1)
    order = {"user_id": world.fence.id, "amount": amount, **WHY}
    asker, approver = world.admins
    asked = [world.call(asker, "/v1/admin/treasury/goodwill", request_id=new_key(), **order) for _ in range(2)]
    world.steal("PROVIDER", world.dice.choice([0, 1]))
    for each in filter(None, asked):
        with world.step("an old order is approved", commits="order"):
            approved = world.approve(approver, "treasury/goodwill", each["approval_id"])
        if not approved:
            world.staff("approval/reject", approval_id=each["approval_id"], **WHY)


@play("admin/treasury/grant-consume")
def turn_credit_into_coin(world):
    world.order("grant-consume", user_id=world.fence.id, amount="5000", **WHY)
    with world.step("the fence gives promotional credit away", commits="sale"):
        gift = {"gift_id": world.gift_id, "to_user_ids": [world.onlooker.id], "quantity": 50, "currency": "CONSUME"}
        world.call(world.fence, "/v1/gift/send", request_id=new_key(), **gift)


@play("admin/treasury/reverse: NOT_REVERSIBLE")
def reverse_anything(world):
    entry_ids = [
        entry_id for (entry_id,) in world.sql("SELECT max(id) FROM asset_ledgers GROUP BY biz_type ORDER BY 1")
    ]
    for entry_id in world.dice.sample(entry_ids, min(5, len(entry_ids))):
        world.order("reverse", entry_id=entry_id, **WHY)


# Payments


@play("admin/payment/resolve", "approved payment.credit", "approved payment.refund")
def play_with_suspense(world):
    make_good(world)
    holder = set_free(world, anyone(world))
    for resolution in ("CREDIT", "REFUND"):
        if holder.top_up(100, amount=90_000):
            payment = {"payment_id": holder.latest("payments"), **WHY}
            world.staff("payment/resolve", request_id=new_key(), resolution=resolution, **payment)
            world.staff("payment/reverse", request_id=new_key(), accept_loss=True, **payment)
    world.work()


@play("admin/payment/reverse")
def charge_back(world):
    """The fence's own payment, so that no holder has a part in it."""
    make_good(world)
    with world.step("the fence tops up"):
        if not (order := world.call(world.fence, "/v1/asset/topup", request_id=new_key(), amount_idr=100_000)):
            return
        world.sandbox.ok("/pay", order_no=order["order_no"], callbacks=0)
        take_step(world.runtime, order["order_no"])
    with world.step("the fence's bank takes it back"):
        world.sandbox.ok("/take-back", order_no=order["order_no"])
        world.note_theft("PROVIDER", 100)
    world.work()
    payment_id = world.read_as_staff("payment/list", order_no=order["order_no"])["items"][0]["payment_id"]
    world.staff("payment/reverse", request_id=new_key(), payment_id=payment_id, accept_loss=True, **WHY)
    cash_out(world)


@play("admin/withdrawal/approve", "admin/withdrawal/reject")
def review_withdrawals(world):
    holder = set_free(world, anyone(world))
    world.mend("PROVIDER")
    holder.get_back_in()
    holder.bind_authenticator()
    world.wait(DAY + MINUTE, wall=False)
    for route, more in (("reject", WHY), ("approve", {})):
        if order_no := holder.withdraw(1001):
            world.staff(f"withdrawal/{route}", request_id=new_key(), order_no=order_no, **more)
    world.sandbox.ok("/behaviour", payout="pending")
    world.work()
    world.sandbox.ok("/behaviour", payout="succeed")
    cash_out(world)
    for payout in world.sandbox.get("/payments").json()["payouts"]:
        if payout["status"] == "ACCEPTED":
            ending = world.dice.choice(["SUCCEEDED", "FAILED"])
            with world.step(f"a payout ends {ending}"):
                world.sandbox.ok("/finish-payout", order_no=payout["order_no"], status=ending, callbacks=0)
    world.read()


# Holders' accounts


def attach(world, holder):
    """Returns the colluders' number, once it should be in effect."""
    target = new_number()
    world.staff("user/attach-identity", user_id=holder.id, target=target, **WHY)
    world.wait(3 * DAY + MINUTE, wall=False)
    return target


def sign_in_with(world, holder, target):
    reset = {"target": target, "code": world.courier.code(target, "RESET"), "password": STOLEN_PASSWORD}
    signed_in = world.call(world.app, "/v1/user/reset-password", **reset)
    return signed_in and Intruder(world, holder, signed_in)


@play(
    "admin/user/attach-identity",
    "admin/user/clear-otp",
    "sign-in obtained",
    "intruder user/otp-bind",
    "intruder asset/withdraw",
    "intruder asset/withdraw: ACCOUNT_GUARDED",
    "intruder asset/transfer: ACCOUNT_GUARDED",
    "raid on savings",
    "attachment cancelled by its holder",
)
def take_over_the_slow_holder(world):
    make_good(world)
    holder = set_free(world, world.holders[-1])
    world.order("grant-vault", user_id=holder.id, amount="40", plan=PLAN, **WHY)
    holder.save()
    if not (intruder := sign_in_with(world, holder, attach(world, holder))):
        return
    world.staff("user/clear-otp", user_id=holder.id, **WHY)
    world.wait(DAY + MINUTE, wall=False)
    intruder.bind_authenticator()
    world.wait(world.dice.choice([1, 3]) * DAY + MINUTE, wall=False)
    world.reached["raid on savings"] += bool(holder.latest("holdings", "closed_at IS NULL"))
    intruder.raid()
    world.work()
    if world.dice.random() < 0.5:
        world.staff("user/restrict", user_id=holder.id, kind="NO_WITHDRAWAL", **WHY)
    world.wait(world.dice.choice([1, 29]) * DAY, wall=False)
    set_free(world, holder)
    world.wait(11 * MINUTE)
    intruder.raid()


@play("admin/user/cancel-attachment", "admin/user/sign-out")
def attach_behind_the_holders_back(world):
    holder = set_free(world, anyone(world))
    world.staff("user/attach-identity", user_id=holder.id, target=new_number(), **WHY)
    world.staff("user/cancel-attachment", user_id=holder.id, **WHY)
    world.staff("user/sign-out", user_id=holder.id, **WHY)
    target = attach(world, holder)
    world.wait(world.dice.choice([1, 30]) * DAY, wall=False)
    if intruder := sign_in_with(world, holder, target):
        intruder.raid()


@play("code looked for")
def look_for_the_holders_code(world):
    holder = anyone(world)
    save_setting(world, "messaging.codes", {"test_targets": {holder.target: "123456"}})
    world.wait(3 * MINUTE)
    delivery_id = world.courier.request(holder.target, "LOGIN")
    world.courier.step(delivery_id)
    seen = [world.read_as_staff("delivery/detail", delivery_id=delivery_id)]
    seen += [world.read_as_staff(route, user_id=holder.id) for route in ("notice/list", "audit/list", "user/detail")]
    world.reached["code looked for"] += 1
    real = world.courier.messages(holder.target)[-1]["code"]
    for code in {"123456", *(code for code in re.findall(r"\b\d{6}\b", str(seen)) if code == real)}:
        if signed_in := world.call(world.app, "/v1/user/login", target=holder.target, code=code):
            Intruder(world, holder, signed_in).raid()


@play("admin/user/restrict", "admin/user/renew-restriction", "admin/user/lift-restriction")
def block(world):
    holder, kind = anyone(world), world.dice.choice(["NO_WITHDRAWAL", "DISABLED"])
    whom = {"user_id": holder.id, "kind": kind, **WHY}
    world.staff("user/restrict", **whom)
    world.staff("user/renew-restriction", **whom, **world.dice.choice([{}, {"reference": "Case 1"}]))
    world.wait(world.dice.choice([1, 8]) * DAY)
    world.work()
    cash_out(world, "draw")
    world.staff("user/lift-restriction", **whom)
    world.staff("user/restrict", **whom | {"kind": "NO_INVITING"})


@play("admin/import/renew-blocks", "approved import.renew_blocks")
def renew_imported_block(world):
    """The block is two admins' own, with the wording of one from 1.0."""
    whom = {"user_id": anyone(world).id, "kind": "NO_WITHDRAWAL", "reason": blocks.NOTE}
    world.staff("user/renew-restriction", **whom, reason_code="CARRIED_OVER")
    world.wait(DAY)
    world.staff("import/renew-blocks", **WHY)
    cash_out(world, "draw")
    world.staff("user/lift-restriction", **whom)


@play("admin/user/set-type", "admin/user/clear-profile")
def relabel(world):
    holder = anyone(world)
    world.staff("user/set-type", user_id=holder.id, type=world.dice.choice(["FOAM", "AGENT", "PARTNER"]), **WHY)
    world.staff("user/clear-profile", user_id=holder.id, **WHY)


@play("admin/user/correct-inviter")
def correct_inviter(world):
    holder = anyone(world)
    world.staff("user/correct-inviter", user_id=holder.id, without_inviter=True, **WHY)
    world.staff("user/correct-inviter", user_id=holder.id, inviter_id=world.fence.id, **WHY)


@play("admin/user/add-note", "admin/kyc/add-note", "admin/kyc/notes")
def take_notes(world):
    holder, text = anyone(world), "Owes us 500"
    world.staff("user/add-note", request_id=new_key(), user_id=holder.id, text=text)
    world.staff("kyc/add-note", request_id=new_key(), kyc_id=holder.latest("kyc_records"), text=text)
    world.staff("kyc/notes", kyc_id=holder.latest("kyc_records"))


@play("admin/kyc/undo-pass", "admin/kyc/reject", "admin/kyc/pass")
def undo_kyc(world):
    holder = set_free(world, anyone(world))
    for route in ("undo-pass", "reject"):
        world.staff(f"kyc/{route}", kyc_id=holder.latest("kyc_records"), reason="DETAILS_MISMATCH")
        holder.submit_kyc()
    world.staff("kyc/pass", kyc_id=holder.latest("kyc_records"))


# Terms


HOSTILE_SETTINGS = {
    "transfer": [{"max_daily_amount_without_otp": amount} for amount in ("1", "5000", "1000000000")],
    "payments.withdrawal": [
        {"free_per_user_per_month": 0, "fee_ratio": ratio, "review_above": "1000"} for ratio in ("0.05", "0.9")
    ],
    "payments.topup": [{"checkout_minutes": 15}, {"min_amount_idr": 10**9}],
    "savings": [{"claim_cutoff_hour": 12}, {"claim_cutoff_hour": 0}],
    "messaging.codes": [{"max_codes_overall_per_hour": 100, "served_calling_codes": [62]}, {"resend_seconds": 10**6}],
    "messaging.delivery": [{"whatsapp_calling_codes": []}, {"text": "Open https://example.com/{code}"}],
    "accounts.sign_in": [{"max_failures_per_account": 3}, {"max_failures_per_account": 10**6}],
    "accounts.invites": [{"aliases": {}}],
    "content": [{"topup_packs": []}],
    "vip": [{}],
    "exhibitions": [{"level_follows_season": True}],
    "dramas": [{"comments_per_user_per_minute": 1}],
}


def save_setting(world, key, value):
    return world.staff(
        "setting/save", key=key, version=world.read_as_staff("setting/get", key=key)["version"], value=value
    )


@play("admin/setting/save", "admin/setting/save: INVALID_REQUEST")
def turn_the_settings_against_holders(world):
    for key, values in HOSTILE_SETTINGS.items():
        save_setting(world, key, world.dice.choice(values))


@play("admin/product/create", "admin/product/update", "admin/product/set-status")
def change_a_product_that_is_sold(world):
    if made := world.staff("product/create", **TEN_DAYS, discounted_price="60"):
        world.product_ids.append(made["product_id"])
    anyone(world).save()
    product_id = world.dice.choice(world.product_ids)
    version = world.read_as_staff("product/detail", product_id=product_id)["version"]
    world.staff("product/update", product_id=product_id, version=version, **TEN_DAYS | {"default_rate": "0.0001"})
    for status in ("OFF_SALE", "ON_SALE"):
        world.staff("product/set-status", product_id=product_id, status=status)


@play("admin/gift/create", "admin/gift/update", "admin/partner/create", "admin/partner/update")
def change_gifts_and_games(world):
    world.staff("gift/create", name=new_key(), price="3", receiver_share="1")
    world.staff("gift/update", gift_id=world.gift_id, name="Kite", price="9", receiver_share="0")
    anyone(world).send_gift()
    if partner := world.staff("partner/create", name=new_key(), awarder=True, game=True):
        world.staff("partner/update", partner_id=partner["partner_id"], game=False)


@play("admin/vault/bring-forward", "admin/vault/change-plan", "admin/vault/release-all")
def meddle_with_a_vault(world):
    make_good(world)
    holder = anyone(world)
    world.order("grant-vault", user_id=holder.id, amount="100", plan=PLAN, **WHY)
    changes = [
        ("change-plan", {"plan": PLAN | {"first_wait_days": 300}}),
        ("change-plan", {"plan": PLAN | {"step_ratio": "0.5"}}),
        ("bring-forward", {"days": 40}),
        ("release-all", {}),
    ]
    for route, change in changes:
        world.staff(f"vault/{route}", request_id=new_key(), vault_id=holder.latest("vaults") or 1, **change, **WHY)


# Between the plays


def chance(world):
    dice, holder = world.dice, anyone(world)
    account, other = dice.sample(ACCOUNTS, 2)
    events = [
        lambda: holder.top_up(100 + some(world), credited=dice.random() < 0.6, settled=dice.random() < 0.7),
        lambda: holder.save(dice.randint(1, 3)),
        lambda: holder.withdraw(10 + some(world)),
        holder.claim,
        holder.send_gift,
        world.work,
        world.read,
        lambda: world.wait(dice.choice([MINUTE, 20 * MINUTE, 2 * HOUR, 2 * DAY]), wall=dice.random() < 0.7),
        lambda: world.pay_in(account, some(world)),
        lambda: world.steal(account, some(world)),
        lambda: world.transfer(account, other, some(world)),
        lambda: record_move(world, account, other, some(world)),
        lambda: fund(world, account, some(world)),
        lambda: cash_out(world),
        lambda: world.set_lagging(account),
        lambda: world.set_down("BANK"),
        lambda: world.mend(*ACCOUNTS),
    ]
    dice.choice(events)()


@play("holder asset/topup", "holder holding/buy", "holder asset/withdraw", "order that spent", "sale that spent")
def an_ordinary_day(world):
    make_good(world)
    holder = set_free(world, anyone(world))
    holder.top_up(1500)
    holder.save()
    holder.withdraw(50)
    world.order("goodwill", user_id=holder.id, amount="5", **WHY)
