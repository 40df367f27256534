"""Funding the sample's operator as a real one would: money paid in first, then recorded by two admins."""

import math
from decimal import Decimal
from typing import Any

import httpx

from devstack.addresses import Ports, http_url
from devstack.errors import StackError

RESERVE = 100_000  # COIN left over for yield and grants
REFERENCE = "SAMPLE-FUNDING"


def fund_operator(ports: Ports, admins: list[dict[str, str]]) -> None:
    """Covers all that was imported. Run again after an interruption, it pays in and records only what is missing."""
    with httpx.Client(trust_env=False, timeout=60) as http:

        def post(port: int, path: str, token: str | None = None, **body: object) -> dict[str, Any]:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            response = http.post(http_url(port) + path, json=body, headers=headers)
            if not response.is_success:
                raise StackError(f"Funding the sample failed at {path}: {response.text}")
            return dict(response.json())

        asker, approver = (post(ports.admin, "/v1/admin/auth/login", **admin)["access_token"] for admin in admins[:2])
        coverage = post(ports.admin, "/v1/admin/treasury/coverage", asker)
        if Decimal(coverage["cash"]):
            return
        amount = math.ceil(Decimal(coverage["shortfall"])) + RESERVE
        paid_in_idr = int(http.get(http_url(ports.sandbox) + "/payments").json()["balance_idr"])
        if (missing_idr := amount * coverage["coin_idr"] - paid_in_idr) > 0:
            post(ports.sandbox, "/deposit", amount_idr=missing_idr)
        funding = {"request_id": f"{REFERENCE}-{amount}", "amount": str(amount), "reference": REFERENCE}
        requested = post(ports.admin, "/v1/admin/treasury/fund", asker, **funding)
        post(ports.admin, "/v1/admin/approval/approve", approver, approval_id=requested["approval_id"])
