from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from temporalio.client import Client

from lumbung.runtime import Runtime


@dataclass(frozen=True)
class Activities:
    """A feature's activities. Every public method of a subclass is one."""

    runtime: Runtime
    temporal: Client

    def definitions(self) -> list[Callable[..., Any]]:
        return [getattr(self, name) for name in vars(type(self)) if not name.startswith("_")]
