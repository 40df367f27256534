from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.proof import ProofActivities
from activities.treasury import TreasuryActivities
from workflows.base import history_is_long
from workflows.schedules import Recurring
from workflows.steps import step


# It looks often, so that a day whose start the worker missed still gets its snapshot, and a killed build goes on.
@Recurring(every=timedelta(seconds=15))
@workflow.defn(name="proof")
class ProofWorkflow:
    @workflow.run
    async def run(self) -> str:
        plan = await step(ProofActivities.plan_proof)
        if not plan.is_unfinished:
            if not plan.is_due:
                return "Today's snapshot is published."
            # Fresh evidence is better. Without it, the snapshot gives the age of what there is.
            for refresh in (TreasuryActivities.read_cash, TreasuryActivities.seal_new_entries):
                with suppress(ActivityError):
                    await step(refresh)
            await step(ProofActivities.take_snapshot)
        last = "Nothing was left to build."
        while progress := await step(ProofActivities.build_tree):
            workflow.set_current_details(last := progress)
            if history_is_long():
                workflow.continue_as_new()
        return last
