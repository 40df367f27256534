from datetime import timedelta

from temporalio import workflow

from activities.reports import ReportActivities
from workflows.base import history_is_long
from workflows.schedules import Recurring
from workflows.steps import step

# Leaves the database to others while a long ledger is counted for the first time.
BATCH_PAUSE_SECONDS = 1


@Recurring(every=timedelta(seconds=30))
@workflow.defn(name="daily-figures")
class DailyFiguresWorkflow:
    @workflow.run
    async def run(self) -> None:
        while await step(ReportActivities.count_daily_figures) and not history_is_long():
            await workflow.sleep(BATCH_PAUSE_SECONDS, summary="Between batches")
