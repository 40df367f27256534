from decimal import Decimal

import pytest

from tests.support.http import outcome
from tests.support.people import new_key
from tests.support.waiting import race


def totals(user):
    return [track["total"] for track in user.ok("/v1/growth/overview")["items"]]


def order(gift_id, *receivers, **fields):
    return {"request_id": new_key(), "gift_id": gift_id, "to_user_ids": [user.id for user in receivers], **fields}


@pytest.mark.parametrize(("share", "received"), [("0.33333333", "1.49999998"), ("1", "4.5"), ("0", "0")])
def test_each_receiver_is_charged_for_and_the_rest_goes_to_the_reserve(
    make_user, make_gift, books, catch_up, share, received
):
    sender, first, second = make_user(10), make_user(), make_user()
    sent = sender.ok("/v1/gift/send", **order(make_gift("1.5", share), first, second, quantity=3, price="1.50"))
    catch_up()

    assert (sent["charged"], sent["available"]) == ("9", "1")
    assert first.balance() == second.balance() == Decimal(received)
    assert books().reserve == 9 - 2 * Decimal(received)
    assert (totals(sender), totals(first)) == (["9", "0", "0"], ["0", "4.5", "0"])
    (seen,) = first.ok("/v1/gift/received")["items"]
    assert (seen["sender_id"], seen["paid"], seen["received"]) == (sender.id, "4.5", received)
    assert len(sender.ok("/v1/gift/sent")["items"]) == 2


def test_a_repeated_gift_is_sent_once_and_racing_ones_cannot_overspend(make_user, make_gift, catch_up):
    sender, receiver, gift_id = make_user(100), make_user(), make_gift("30")
    repeated = order(gift_id, receiver)

    replies = race(lambda: sender.ok("/v1/gift/send", **repeated) for _ in range(5))
    assert replies == [replies[0]] * 5
    assert sender.refused("/v1/gift/send", **repeated, quantity=2) == (409, "IDEMPOTENCY_CONFLICT")
    outcomes = race(lambda: sender.refused("/v1/gift/send", **order(gift_id, receiver)) for _ in range(8))
    catch_up()

    assert sorted(outcomes) == [(200, None)] * 2 + [(409, "INSUFFICIENT_FUNDS")] * 6
    assert (sender.balance(), receiver.balance(), totals(receiver)) == (10, 45, ["0", "90", "0"])


def test_gifts_in_every_direction_at_once_all_succeed(make_user, make_gift, catch_up):
    users, gift_id = [make_user(50) for _ in range(3)], make_gift()

    def send(sender):
        return sender.refused("/v1/gift/send", **order(gift_id, *(user for user in users if user is not sender)))

    calls = [lambda user=user: send(user) for user in users * 6]
    assert race([*calls, catch_up, catch_up]) == [(200, None)] * 18 + [None] * 2
    catch_up()
    assert [totals(user) for user in users] == [["12", "12", "0"]] * 3


def test_a_refused_gift_moves_nothing(make_user, make_gift, admin, sql):
    sender, receiver, gift_id = make_user(10), make_user(), make_gift()
    for body, refusal in (
        (order(gift_id, receiver, sender), (400, "GIFT_TO_SELF")),
        (order(gift_id, receiver, receiver), (400, "INVALID_REQUEST")),
        (order(gift_id, receiver, quantity=0), (400, "INVALID_REQUEST")),
        (order(gift_id, to_user_ids=[receiver.id, 42]), (404, "USER_NOT_FOUND")),
        (order(999, receiver), (404, "GIFT_NOT_FOUND")),
        (order(make_gift(on_sale=False), receiver), (409, "GIFT_NOT_ON_SALE")),
        (order(gift_id, receiver, price="0.5"), (409, "GIFT_PRICE_CHANGED")),
        (order(gift_id, receiver, currency="CONSUME"), (409, "INSUFFICIENT_FUNDS")),
    ):
        assert sender.refused("/v1/gift/send", **body) == refusal
    assert (sender.balance(), sql("SELECT * FROM growth_facts")) == (10, [])
    assert [gift["gift_id"] for gift in sender.ok("/v1/gift/list")["items"]] == [gift_id]
    for price, share in (("1", "1.00000001"), ("1", "-0.1"), ("0", "1"), ("1000000001", "1")):
        assert admin.refused("/v1/admin/gift/create", name="x", price=price, receiver_share=share)[0] == 400


def test_gifts_and_transfers_share_the_daily_allowance(make_user, give, make_gift, bind_totp):
    sender, receiver = make_user(1000), make_user()
    next_code = bind_totp(sender)
    sender.ok("/v1/asset/transfer", request_id="t", to_user_id=receiver.id, amount="300")
    give(sender, receiver, 200)

    assert sender.refused("/v1/gift/send", **order(make_gift(), receiver)) == (403, "OTP_REQUIRED")
    assert sender.refused("/v1/asset/transfer", request_id="u", to_user_id=receiver.id, amount="1")[1] == "OTP_REQUIRED"
    assert give(sender, receiver, 1, otp=next_code())["available"] == "499"


def test_promotional_credit_touches_no_coin_and_no_level(make_user, make_partner, give, grant_consume, books, catch_up):
    sender, receiver = make_user(5), make_user()
    make_partner("kart", game=True)
    grant_consume(sender, 1000)

    give(sender, receiver, 600, currency="CONSUME")
    sender.ok("/v1/game/spend", request_id="g", game="kart", amount="100", currency="CONSUME")
    catch_up()

    assert (sender.balance(), sender.balance("CONSUME")) == (5, 300)
    assert (receiver.balance(), receiver.balance("CONSUME")) == (0, 0)
    assert (books().reserve, books().consume_spent) == (0, 700)
    assert totals(sender) == totals(receiver) == ["0"] * 3


def test_game_spend_reaches_the_reserve_once_and_only_its_game_can_confirm_it(make_user, make_partner, books, catch_up):
    user, kart, forum = make_user(100), make_partner("kart", awarder=False, game=True), make_partner()
    spend = {"request_id": "g", "game": "kart", "amount": "30", "ref": "turbo"}

    replies = race(lambda: user.ok("/v1/game/spend", **spend) for _ in range(4))
    racers = race(lambda: user.post("/v1/game/spend", **spend | {"request_id": new_key()}) for _ in range(5))
    catch_up()

    assert replies == [replies[0]] * 4
    assert sorted(map(outcome, racers)) == [(200, None)] * 2 + [(409, "INSUFFICIENT_FUNDS")] * 3
    assert (user.balance(), books().reserve, totals(user)) == (10, 90, ["0", "0", "90"])
    assert user.ok("/v1/game/list")["items"] == [{"game": "kart"}]
    assert user.refused("/v1/game/spend", request_id="h", game="forum", amount="1") == (404, "GAME_NOT_FOUND")
    confirmed = kart.ok("/v1/partner/confirm-spend", spend_id=replies[0]["spend_id"])
    assert confirmed == user.ok("/v1/game/history")["items"][-1]
    assert [confirmed[name] for name in ("user_id", "amount", "ref", "refunded")] == [user.id, "30", "turbo", False]
    assert forum.refused("/v1/partner/confirm-spend", spend_id=confirmed["spend_id"]) == (404, "SPEND_NOT_FOUND")


def test_a_refund_lowers_no_level(make_user, make_partner, save_rules, admin, approve, catch_up, sql):
    user = make_user(10)
    make_partner("kart", game=True)
    save_rules("GAME", 10)
    user.ok("/v1/game/spend", request_id="g", game="kart", amount="10")
    ((entry_id,),) = sql("SELECT id FROM asset_ledgers WHERE biz_type = 'GAME_SPEND'")

    approve(admin.ok("/v1/admin/treasury/reverse", request_id="r", entry_id=entry_id, reason="The game crashed"))
    catch_up()

    assert user.ok("/v1/game/history")["items"][0]["refunded"]
    assert (user.balance(), user.ok("/v1/growth/overview")["items"][2]["level"]) == (10, 1)
