from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from lumbung.errors import Fault


class ProviderConfig(BaseModel):
    """A provider's address and secrets, set as LUMBUNG_<PROVIDER>__<FIELD>."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    needed_in_production: ClassVar[bool] = True
    url: str


P = TypeVar("P", bound=ProviderConfig)


def configured(provider: P | None, name: str) -> P:
    if provider is None:
        raise Fault(f"{name} is not configured. Set the LUMBUNG_{name.upper()}__* variables.")
    return provider
