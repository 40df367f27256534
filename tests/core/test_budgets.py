import asyncio

import pytest

from lumbung.core.budgets import AsyncBudget, Budget
from lumbung.core.errors import ServiceUnavailable


def test_a_wait_that_ends_or_is_cancelled_gives_its_place_back():
    async def scenario():
        budget = AsyncBudget("test", at_once=1, waiting=1, wait_seconds=0.01)
        await budget.acquire("a")
        for _ in range(3):
            waiter = asyncio.create_task(budget.acquire("b"))
            await asyncio.sleep(0)
            with pytest.raises(ServiceUnavailable):
                await budget.acquire("c")
            waiter.cancel()
            with pytest.raises(asyncio.CancelledError):
                await waiter
            with pytest.raises(ServiceUnavailable):
                await budget.acquire("b")
        waiter = asyncio.create_task(budget.acquire("b"))
        await asyncio.sleep(0)
        budget.release("a")
        await waiter

    asyncio.run(scenario())


def test_a_thread_that_gives_up_or_fails_gives_its_place_back():
    budget = Budget("test", at_once=1, waiting=1, wait_seconds=0.01)
    for _ in range(3):
        with pytest.raises(ServiceUnavailable), budget, budget:
            pass
    with budget:
        pass
