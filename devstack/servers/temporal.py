import os
import subprocess
from pathlib import Path

from devstack.ports import LOOPBACK, is_listening
from devstack.process import Process
from temporal import dev_server_options


class Temporal(Process):
    def __init__(
        self, binaries: Path, folder: Path, port: int, ui_port: int | None = None, *, log_file: Path | None = None
    ) -> None:
        super().__init__("temporal", log_file or folder / "temporal.log", [port, ui_port] if ui_port else [port])
        self.binaries = binaries.absolute()
        self.folder = folder.absolute()
        self.port = port
        self.ui_port = ui_port

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.port}"

    def launch(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        command = [str(self.binaries / "temporal"), "server", "start-dev", "--log-level=warn"]
        command += [f"--ip={LOOPBACK}", f"--port={self.port}", "--db-filename=temporal.db", *dev_server_options()]
        command += [f"--ui-port={self.ui_port}"] if self.ui_port else ["--headless"]
        self._spawn(command, cwd=self.folder, env=self._environment)

    def is_ready(self) -> bool:
        if not all(is_listening(port) for port in self.ports):
            return False
        command = [str(self.binaries / "temporal"), "operator", "namespace", "describe", "--namespace=default"]
        command += [f"--address={self.address}", "--command-timeout=10s"]
        return subprocess.run(command, env=self._environment, capture_output=True).returncode == 0

    @property
    def _environment(self) -> dict[str, str]:
        """Without the caller's TEMPORAL_* variables and profiles, which describe some other server."""
        return {"PATH": os.defpath, "HOME": str(self.folder)}
