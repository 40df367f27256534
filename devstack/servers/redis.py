import json
from pathlib import Path
from urllib.parse import quote

import redis

from devstack.ports import LOOPBACK
from devstack.process import Process


class Redis(Process):
    def __init__(self, binaries: Path, folder: Path, port: int, password: str, *, log_file: Path | None = None) -> None:
        super().__init__("redis", log_file or folder / "redis.log", [port])
        self.binaries = binaries.absolute()
        self.folder = folder.absolute()
        self.port = port
        self.password = password

    @property
    def url(self) -> str:
        return self.database_url(0)

    def database_url(self, number: int) -> str:
        return f"redis://:{quote(self.password, safe='')}@{LOOPBACK}:{self.port}/{number}"

    def launch(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        configuration = [
            f"bind {LOOPBACK}",
            f"port {self.port}",
            f"requirepass {json.dumps(self.password, ensure_ascii=False)}",
            "appendonly yes",  # people stay signed in across a restart
            'save ""',
            "locale-collate C",  # Redis exits if the caller's LANG names a locale that is not installed
        ]
        # Read from standard input, which keeps the password off the command line.
        self._spawn([self.binaries / "redis-server", "-"], "\n".join(configuration) + "\n", cwd=self.folder)

    def is_ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url, socket_timeout=5) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
