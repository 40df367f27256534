from typing import ClassVar

from pydantic import SecretStr

from lumbung.providers.config import ProviderConfig


class S3Config(ProviderConfig):
    needed_in_production: ClassVar[bool] = False

    bucket: str
    region: str
    access_key_id: str
    secret_access_key: SecretStr
    addressing_style: str = "auto"  # Alibaba's OSS takes only "virtual"
