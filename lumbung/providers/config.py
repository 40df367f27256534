from ipaddress import ip_address
from typing import ClassVar, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict

from lumbung.errors import Fault


class ProviderConfig(BaseModel):
    """A provider's address and secrets, set as LUMBUNG_<PROVIDER>__<FIELD>."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    needed_in_production: ClassVar[bool] = True
    url: str

    def require_real(self, prefix: str) -> None:
        if _is_local(self.url):
            raise Fault(f"{prefix}URL points at this machine. Production needs the real one.")


P = TypeVar("P", bound=ProviderConfig)


def configured(provider: P | None, name: str) -> P:
    if provider is None:
        raise Fault(f"{name} is not configured. Set the LUMBUNG_{name.upper()}__* variables.")
    return provider


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.removesuffix(".").rpartition(".")[2] == "localhost"
