from activities.base import Activities, Policy
from lumbung.reports import counting


class ReportActivities(Activities):
    # The next round is the retry.
    @Policy("Add new ledger entries to the daily figures", local=True, attempts_max=1)
    def count_daily_figures(self) -> bool:
        """Returns whether more is waiting."""
        with self.runtime.engine.begin() as conn:
            return counting.follow_ledger(conn, self.runtime.clock)
