from functools import lru_cache

from lumbung.providers.config import configured
from lumbung.providers.payment import PaymentProvider
from lumbung.providers.xendit import Xendit
from lumbung.runtime import Runtime

_client = lru_cache(maxsize=1)(Xendit)


def payment_provider(runtime: Runtime) -> PaymentProvider:
    """One client for the process. Never call it inside a transaction."""
    return _client(configured(runtime.config.xendit, "xendit"))
