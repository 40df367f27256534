import uvicorn
from starlette.types import ASGIApp

SHUTDOWN_GRACE_SECONDS = 20


def http_server(app: ASGIApp, host: str, port: int) -> uvicorn.Server:
    """The frame does the logging and decides which proxies to believe."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            host=host,
            port=port,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            # Longer than a load balancer's idle timeout, so that it is never the server that closes first.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
        )
    )
