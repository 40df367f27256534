"""What a run did, counted as it goes."""

import threading
from collections import Counter, defaultdict

from soak.model.books import Finding


class Tally:
    def __init__(self) -> None:
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.findings: list[Finding] = []
        self._lock = threading.Lock()

    def count(self, group: str, name: str) -> None:
        with self._lock:
            self.counts[group][name] += 1

    def fail(self, check: str, problem: str) -> None:
        self.findings.append(Finding(check, problem))
