from typing import Any, ClassVar

from lumbung.records import Input


class Setting(Input):
    """A group of settings under one key. Every field has a default; defining a subclass registers it."""

    by_key: ClassVar[dict[str, type["Setting"]]] = {}
    key: ClassVar[str]
    needs_approval: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if cls.key in cls.by_key:
            raise TypeError(f"two settings share the key {cls.key}")
        cls.by_key[cls.key] = cls
