import asyncio

import pytest

from api.turnstile import Turnstile
from lumbung.core.errors import ServiceUnavailable

FOR_EVER = 3600


def test_a_burst_delays_neither_another_route_nor_another_client():
    async def scenario():
        turnstile, order = Turnstile(at_once=1, waiting=200), []

        async def request(path, client):
            leave = await turnstile.enter(path, client, FOR_EVER)
            order.append((path, client))
            await asyncio.sleep(0)
            leave()

        sign_ins = [request("/login", f"client {number}") for number in range(50)]
        reads = [request("/balances", "script") for _ in range(50)]
        await asyncio.gather(*sign_ins, *reads, request("/balances", "holder"), request("/history", "holder"))
        return order

    order = asyncio.run(scenario())
    assert len(order) == 102
    assert order.index(("/history", "holder")) == 3
    assert order.index(("/balances", "holder")) == 5


def test_a_request_that_stalls_or_gives_up_keeps_nobody_out_and_the_excess_is_refused():
    async def scenario():
        turnstile = Turnstile(at_once=1, waiting=2)
        leave_late = await turnstile.enter("/stalls", "a", 0.01)
        gives_up, stays = (asyncio.create_task(turnstile.enter("/next", client, FOR_EVER)) for client in "bc")
        await asyncio.sleep(0)
        with pytest.raises(ServiceUnavailable):
            await turnstile.enter("/next", "d", FOR_EVER)
        gives_up.cancel()
        leave = await stays

        last = asyncio.create_task(turnstile.enter("/next", "e", FOR_EVER))
        leave_late()  # its room was given away already
        await asyncio.sleep(0.01)
        assert not last.done()
        leave()
        await last

    asyncio.run(asyncio.wait_for(scenario(), 30))
