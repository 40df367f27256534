"""The stack's secrets, each generated when it is first asked for and kept from then on."""

import secrets
from collections.abc import Callable

from devstack.errors import StackError
from devstack.folder import DataFolder, read_json, write_json

ADMIN_USERNAMES = ("admin1", "admin2")


class Credentials:
    def __init__(self, folder: DataFolder) -> None:
        self._file = folder.secrets_file
        self._values: dict[str, str] = read_json(self._file)
        if not self._values and folder.postgres.exists():
            raise StackError(
                f"{self._file} is missing, and the database in {folder.path} cannot be opened without it. "
                "Put the file back, or choose an empty folder with --data-dir."
            )

    def secret(self, name: str, generate: Callable[[], str] = secrets.token_hex) -> str:
        if name not in self._values:
            self._values[name] = generate()
            write_json(self._file, self._values)
        return self._values[name]

    @property
    def admins(self) -> list[dict[str, str]]:
        """Two, because some changes need a second admin's approval."""
        return [
            {"username": username, "password": self.secret(f"{username}_password", lambda: secrets.token_hex(12))}
            for username in ADMIN_USERNAMES
        ]
