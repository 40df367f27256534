"""Limits on how often something may happen, counted in Redis over a moving window of wall time.

A count is one atomic step, so a limit holds under parallel requests and across replicas, and it stands when the
caller's transaction rolls back. With Redis down the request fails; nothing goes through uncounted.
"""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv6Address, IPv6Network, ip_address

from limits import RateLimitItem, RateLimitItemPerSecond
from limits.storage import RedisStorage
from limits.strategies import MovingWindowRateLimiter
from redis import Redis

from lumbung.core.errors import TooManyRequests


@dataclass(frozen=True)
class Throttle:
    """At most `limit` times in any `seconds`, for each subject: a user id, a sign-in name, a `client_of(...)`."""

    name: str
    limit: int
    seconds: int

    def hit(self, redis: Redis, subject: str | int = "") -> None:
        """Counts one, or raises TooManyRequests with `retry_after`."""
        limiter = MovingWindowRateLimiter(_storage(redis))
        if not limiter.hit(self._item, _hidden(subject)):
            frees_at = limiter.get_window_stats(self._item, _hidden(subject)).reset_time
            raise TooManyRequests(retry_after=max(1, math.ceil(frees_at - time.time())), limit=self.name)

    def give_back(self, redis: Redis, subject: str | int = "") -> None:
        """Undoes the latest hit."""
        redis.lpop(_storage(redis).prefixed_key(self._item.key_for(_hidden(subject))))

    def clear(self, redis: Redis, subject: str | int = "") -> None:
        _storage(redis).clear(self._item.key_for(_hidden(subject)))

    @contextmanager
    def counting(self, failure: type[Exception], redis: Redis, subject: str | int = "") -> Iterator[None]:
        """Counts the block only if it raises `failure`.

        The count is taken first and given back, so parallel guesses cannot all slip in before one has failed.
        """
        self.hit(redis, subject)
        try:
            yield
        except Exception as error:
            if not isinstance(error, failure):
                self.give_back(redis, subject)
            raise
        self.give_back(redis, subject)

    @property
    def _item(self) -> RateLimitItem:
        return RateLimitItemPerSecond(self.limit, self.seconds, namespace=self.name)


@lru_cache(maxsize=4096)
def client_of(address: str) -> str:
    """Who counts as one client. An IPv6 subscriber has a whole /64 to pick addresses from."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)


@lru_cache(maxsize=4)
def _storage(redis: Redis) -> RedisStorage:
    return RedisStorage("redis://", connection_pool=redis.connection_pool, key_prefix="throttle")


def _hidden(subject: str | int) -> str:
    """Subjects are often typed by strangers, and may be long, or an address or a number."""
    return hashlib.sha256(str(subject).encode()).hexdigest()[:32]
