from temporalio.client import Client

from lumbung.config import Config


async def connect_temporal(config: Config) -> Client:
    return await Client.connect(
        config.temporal_address,
        namespace=config.temporal_namespace,
        tls=config.temporal_tls,
        api_key=config.temporal_api_key.get_secret_value() if config.temporal_api_key else None,
    )
