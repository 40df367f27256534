"""The stack's own processes: `lumbung` commands, run just as production runs them."""

import sys
from collections.abc import Mapping, Sequence

import httpx

from devstack.addresses import http_url
from devstack.folder import DataFolder
from devstack.ports import is_listening
from devstack.process import Process


class Command(Process):
    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        folder: DataFolder,
        environment: Mapping[str, str],
        ports: Sequence[int] = (),
    ) -> None:
        super().__init__(name, folder.log_file(name), ports)
        self._arguments = arguments
        self._environment = environment

    def launch(self) -> None:
        # -P: a package named `cli` or `api` in the current folder must not stand in for ours.
        self._spawn([sys.executable, "-P", "-m", "cli", *self._arguments], env=self._environment)

    def is_ready(self) -> bool:
        return self.running


class HttpService(Command):
    def is_ready(self) -> bool:
        if not is_listening(self.ports[0]):
            return False
        try:
            return httpx.get(f"{http_url(self.ports[0])}/healthz", trust_env=False).is_success
        except httpx.TransportError:
            return False


class Worker(Command):
    def is_ready(self) -> bool:
        return '"worker.ready"' in self.output()
