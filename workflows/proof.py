from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.payloads import Ref
from activities.proof import ProofActivities, TreePart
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
        if plan.unfinished_id:
            ref = Ref(plan.unfinished_id)
        elif plan.is_due:
            # Fresh evidence is better. Without it, the snapshot gives the age of what there is.
            for refresh in (TreasuryActivities.read_cash, TreasuryActivities.seal_new_entries):
                with suppress(ActivityError):
                    await step(refresh)
            ref = Ref(await step(ProofActivities.take_snapshot))
        else:
            return "Today's snapshot is published."
        for part in range(1, plan.parts):  # the snapshot made the first
            summary = f"Shuffle part {part + 1} of {plan.parts}"
            await step(ProofActivities.shuffle_part, TreePart(ref.id, part), summary=summary)
        hashed = await step(ProofActivities.hash_blocks, ref)
        while hashed.blocks < hashed.of:
            progress = f"Snapshot {ref.id}: {hashed.blocks:,} of {hashed.of:,} blocks hashed."
            workflow.set_current_details(progress)
            if history_is_long():
                workflow.continue_as_new()
            hashed = await step(ProofActivities.hash_blocks, ref, summary=f"{progress} Hash the next.")
        await step(ProofActivities.publish_root, ref)
        workflow.set_current_details(done := f"Snapshot {ref.id} is published.")
        return done
