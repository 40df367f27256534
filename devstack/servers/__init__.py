"""The three servers, each on loopback with its files in one folder."""

from devstack.servers.postgres import Postgres
from devstack.servers.redis import Redis
from devstack.servers.temporal import Temporal

__all__ = ["Postgres", "Redis", "Temporal"]
