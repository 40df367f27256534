"""What `lumbung up` prints once the stack is ready."""

import json
import shlex

from devstack.addresses import Ports, http_url
from devstack.folder import DataFolder
from migrate1to2.sample import SAMPLE_SIGN_IN

THIRTY_DAYS_SECONDS = 30 * 86_400


def describe(folder: DataFolder, ports: Ports, admins: list[dict[str, str]], has_sample: bool) -> str:
    rows = [
        ("Console", f"{http_url(ports.admin)}/console/"),
        ("App API", f"{http_url(ports.app)}/docs"),
        ("Admin API", f"{http_url(ports.admin)}/docs"),
        ("Proof", f"{http_url(ports.app)}/transparency"),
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
    target, password = SAMPLE_SIGN_IN
    app, sandbox = http_url(ports.app), http_url(ports.sandbox)
    sign_in = _post(f"{app}/v1/user/login", {"target": target, "password": password})
    as_user = ' -H "Authorization: Bearer $TOKEN"'
    return [
        f"A sample user signs in as {target} with their 1.0 password, {password}",
        "In another terminal, sign in and look at their vault:",
        "",
        rf"""  TOKEN=$({sign_in} | sed 's/.*"access_token":"\([^"]*\)".*/\1/')""",
        f"  {_post(f'{app}/v1/vault/list', {})}{as_user}",
        "",
        "Move the clock 30 days. A moment later, 5% of the vault is in their wallet:",
        "",
        f"  {_post(f'{sandbox}/clock/advance', {'seconds': THIRTY_DAYS_SECONDS})}; sleep 2",
        f"  {_post(f'{app}/v1/asset/balances', {})}{as_user}",
        "",
        f"Each vault is a workflow, vault-<id>: {http_url(ports.temporal_ui)}/namespaces/default/workflows",
        "",
    ]


def _post(url: str, body: dict[str, object]) -> str:
    return shlex.join(["curl", "-sw", r"\n", url, "-H", "Content-Type: application/json", "-d", json.dumps(body)])
