from temporalio import workflow

from workflows.entity import EntityWorkflow
from workflows.payloads import Ref


@workflow.defn(name="vault")
class VaultWorkflow(EntityWorkflow):
    step_activity = "release_vault"
    step_summary = "Release what is due"
    step_is_local = True

    @workflow.run
    async def run(self, ref: Ref) -> str:
        return await self.follow(ref)
