"""Funding the sample's operator as a real one would: money paid in first, then recorded by two admins."""

import math

import httpx

from devstack.addresses import Ports, http_url
from lumbung_client import AdminClient

RESERVE = 100_000  # COIN left over for yield and grants
REFERENCE = "SAMPLE-FUNDING"


def fund_operator(ports: Ports, admins: list[dict[str, str]]) -> None:
    """Covers all that was imported. Run again after an interruption, it pays in and records only what is missing."""
    with httpx.Client(trust_env=False, timeout=60) as http:
        asker, approver = (AdminClient(http_url(ports.admin), http=http) for _ in range(2))
        for client, admin in zip((asker, approver), admins, strict=False):
            client.login(admin["username"], admin["password"])
        coverage = asker.coverage()
        if coverage.cash:
            return
        amount, sandbox = math.ceil(coverage.shortfall) + RESERVE, http_url(ports.sandbox)
        paid_in_idr = int(http.get(f"{sandbox}/payments").json()["balance_idr"])
        if (missing_idr := amount * coverage.coin_idr - paid_in_idr) > 0:
            http.post(f"{sandbox}/deposit", json={"amount_idr": missing_idr}).raise_for_status()
        approver.approve(asker.fund(amount, REFERENCE, request_id=f"{REFERENCE}-{amount}").approval_id)
