"""The processes under test, and the only code that kills one."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from bench.stack import running_stack
from devstack.addresses import http_url
from devstack.children import Command, HttpService, Worker
from devstack.environment import child_environment
from devstack.errors import StackError
from devstack.folder import DataFolder, read_json
from devstack.leftovers import is_alive
from devstack.ports import free_port
from devstack.process import POLL_SECONDS, START_TIMEOUT_SECONDS

SUPERVISED = ("app", "admin", "worker", "redis", "temporal", "postgres")


class Stack:
    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        described = read_json(folder.stack_file)
        self.app_urls: list[str] = [described["app_url"]]
        self.admin_url: str = described["admin_url"]
        self.sandbox_url: str = described["sandbox_url"]
        self.admins: list[dict[str, str]] = described["admins"]
        self._database_url: str = described["database_url"]
        self._supervisor_pid = psutil.Process(described["pids"]["sandbox"]).ppid()
        self._environment = child_environment(read_json(folder.environment_file))
        self._replicas: dict[str, Command] = {}

    @property
    def killable(self) -> list[str]:
        return [*SUPERVISED, *self._replicas]

    def start_replicas(self, cleanup: ExitStack) -> None:
        port = free_port()
        app = HttpService("app2", ["serve", "app", "--port", str(port)], self.folder, self._environment, [port])
        for replica in (app, Worker("worker2", ["worker"], self.folder, self._environment)):
            self._replicas[replica.name] = cleanup.enter_context(replica)
        self.app_urls.append(http_url(port))

    def revive_replicas(self) -> None:
        """One that starts while Postgres is down exits, as it would under any other supervisor."""
        for replica in self._replicas.values():
            if not replica.running:
                replica.launch()

    def kill(self, name: str) -> None:
        """kill -9, of nothing but a child of this stack's own supervisor or one of its replicas."""
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not self._try_to_kill(name):
            if time.monotonic() > deadline:
                raise StackError(f"{name} was not started again.")
            time.sleep(POLL_SECONDS)

    def lose_redis_data(self) -> None:
        """Takes effect at the next kill of Redis."""
        for saved in self.folder.redis.iterdir():
            shutil.rmtree(saved)

    def remove_idempotency_guard(self) -> None:
        """Without this key, a repeated request is taken for a new one."""
        with psycopg.connect(self._database_url) as conn:
            conn.execute("ALTER TABLE request_receipts DROP CONSTRAINT request_receipts_pkey")

    def verify(self) -> str | None:
        """Runs `lumbung verify`, and returns what it printed if it failed."""
        command = Command("verify", ["verify"], self.folder, self._environment)
        command.launch()
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        try:
            while command.running and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
        finally:
            command.kill()
        return None if command.exit_code == 0 else command.output()

    def _try_to_kill(self, name: str) -> bool:
        if replica := self._replicas.get(name):
            was_running = replica.running
            if was_running:
                replica.kill()
            return was_running
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(read_json(self.folder.stack_file)["pids"][name])
            if process.ppid() == self._supervisor_pid and is_alive(process):
                process.kill()
                return True
        return False


@contextmanager
def throwaway_stack(*, replicated: bool = False, logs_dir: Path | None = None) -> Iterator[Stack]:
    with running_stack() as running, ExitStack() as cleanup:
        stack = Stack(DataFolder(running.runtime.config.files_dir.parent))
        if logs_dir:
            cleanup.callback(shutil.copytree, stack.folder.logs, logs_dir, dirs_exist_ok=True)
        if replicated:
            stack.start_replicas(cleanup)
        yield stack
