"""What `lumbung up` prints once the stack is ready."""

import shlex

from devstack.addresses import Ports, http_url
from devstack.folder import DataFolder

THIRTY_DAYS_SECONDS = 30 * 86_400


def describe(folder: DataFolder, ports: Ports, admins: list[dict[str, str]], has_sample: bool) -> str:
    rows = [
        ("App API", f"{http_url(ports.app)}/docs"),
        ("Admin API", f"{http_url(ports.admin)}/docs"),
        ("Temporal", http_url(ports.temporal_ui)),
        ("Sandbox", http_url(ports.sandbox)),
        *(("Admin", f"{admin['username']}  password {admin['password']}") for admin in admins),
        ("Logs", str(folder.logs)),
    ]
    lines = ["", "Lumbung is running.", "", *(f"  {label:<11}{value}" for label, value in rows), ""]
    if has_sample:
        lines += _things_to_try(ports)
    lines += [f"Other commands reach this stack with --data-dir {shlex.quote(str(folder.path))}", "Ctrl-C stops it."]
    return "\n".join(lines)


def _things_to_try(ports: Ports) -> list[str]:
    return []
