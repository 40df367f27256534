"""The state of the whole deployment, read from Postgres at each scrape. Every admin replica gives the same figures."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, SupportsFloat

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from api.treasury.held_gauges import held_money
from lumbung.core import outbox, stuck_workflows, sweep
from lumbung.core.runtime import Runtime
from lumbung.payments import queues
from lumbung.proof import service as proof
from lumbung.proof.errors import SnapshotNotFound
from lumbung.staff import kyc_review
from lumbung.treasury.book_checks import service as book_checks
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.coverage.service import coverage


@dataclass(frozen=True)
class DeploymentGauges(Collector):
    runtime: Runtime

    def collect(self) -> Iterator[Metric]:
        with self.runtime.probe_engine.begin() as conn:
            for read in (_treasury, held_money, _proof, _queues, _workflows):
                yield from read(conn, self.runtime)


def _treasury(conn: Connection, runtime: Runtime) -> Iterator[Metric]:
    now = coverage(conn, runtime)
    figures = {
        name: getattr(now, name) for name in ("cash", "owed", "reserve", "free_reserve", "shortfall", "cash_gap")
    }
    figures["counted_cash"] = now.counted_cash
    yield _gauges("books_coin", "The books, rounded to floats.", "figure", figures)
    yield _gauge("coverage_ratio", "Counted cash over what is owed.", float("inf") if now.ratio is None else now.ratio)
    yield _gauge("intake_open", "1 while top-ups and savings sales are allowed.", now.intake_open)
    closures = {each.reason: 1 for each in now.closures}
    yield _gauges("intake_closed", "1 for each reason that intake is closed.", "reason", closures)
    uncounted = {each.account: each.booked - each.counted for each in now.cash_accounts}
    yield _gauges("uncounted_cash_coin", "Booked cash that does not count.", "account", uncounted)
    ages = {
        each.account: float("inf") if each.age_seconds is None else each.age_seconds
        for each in now.cash_accounts
        if each.account is CashAccount.PROVIDER or runtime.config.bank
    }
    yield _gauges("cash_reading_age_seconds", "Time since each account's balance was read.", "account", ages)

    check = book_checks.last_whole_check(conn)
    findings = {name: len(found) for name, found in check.results.items()} if check else {}
    age = (runtime.clock.now() - check.finished_at).total_seconds() if check and check.finished_at else float("inf")
    yield _gauges("check_findings", "What the last whole check of the books found.", "check", findings)
    yield _gauge("check_age_seconds", "Time since the last whole check of the books.", age)


def _proof(conn: Connection, runtime: Runtime) -> Iterator[Metric]:
    try:
        age = (runtime.clock.now() - proof.published(conn).as_of).total_seconds()
    except SnapshotNotFound:
        age = math.inf
    yield GaugeMetricFamily("lumbung_proof_age_seconds", "Time since the newest published snapshot.", age)


def _queues(conn: Connection, runtime: Runtime) -> Iterator[Metric]:
    waiting = queues.read(conn, runtime.clock)
    reviews = {"withdrawal": waiting.overdue_reviews, "kyc": kyc_review.count_overdue(conn, runtime.clock)}
    payouts = {"funds": waiting.waiting_funds, "outcome": waiting.overdue_payouts}
    payments = {"suspense": waiting.in_suspense, "reversal": waiting.to_reverse}
    yield _gauges("overdue_reviews", "Reviews that have waited over a day for staff.", "queue", reviews)
    yield _gauges("payouts_waiting", "Payouts waiting for funds, or over a day for an outcome.", "reason", payouts)
    yield _gauges("payments_to_resolve", "Payments in suspense, or taken back and still credited.", "queue", payments)
    yield _gauge("payouts_on_hold", "1 until a restored database is reconciled with the provider.", waiting.on_hold)


def _workflows(conn: Connection, runtime: Runtime) -> Iterator[Metric]:
    lanes = outbox.backlog(conn)
    messages, lag = {each.lane: each.waiting for each in lanes}, {each.lane: each.oldest_seconds for each in lanes}
    yield _gauges("outbox_waiting", "Messages that Temporal has not taken yet.", "lane", messages)
    yield _gauges("outbox_lag_seconds", "Age of the oldest such message.", "lane", lag)
    overdue = {
        kind.name: sweep.overdue_seconds(conn, runtime.clock, kind)
        for kind in runtime.catalog.workflows.values()
        if kind.settle
    }
    yield _gauges("overdue_seconds", "How late the oldest unpaid release or settlement is.", "kind", overdue)
    yield _gauges("stuck_workflows", "Workflows that keep failing.", "cause", stuck_workflows.count_by_cause(conn))


def _gauge(name: str, meaning: str, value: SupportsFloat) -> Metric:
    return GaugeMetricFamily(f"lumbung_{name}", meaning, float(value))


def _gauges(name: str, meaning: str, label: str, values: Mapping[Any, SupportsFloat]) -> Metric:
    family = GaugeMetricFamily(f"lumbung_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], float(value))
    return family
