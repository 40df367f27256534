import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from datetime import timedelta

import structlog
from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from activities.client import connect_temporal
from activities.registry import ACTIVITIES
from lumbung.outbox import Lane
from lumbung.runtime import Runtime
from worker import namespace
from worker.failures import SafeFailures
from worker.relay import Relay
from workflows.registry import WORKFLOWS

ACTIVITY_SLOTS = {Lane.URGENT: 32, Lane.STANDARD: 16, Lane.BULK: 4}
# Most workflows sleep for days, and replaying one is cheaper than keeping it in memory.
CACHED_WORKFLOWS = {Lane.URGENT: 300, Lane.STANDARD: 200, Lane.BULK: 50}
RECONNECT_SECONDS = 1

log = structlog.get_logger()


async def run_worker(runtime: Runtime, stop: asyncio.Event, *, with_schedules: bool = True) -> None:
    """Serves every lane and relays the outbox until `stop` is set."""
    temporal = await _prepare_temporal(runtime, stop, with_schedules)
    if temporal is None:
        return
    async with AsyncExitStack() as stack:
        workers = [_worker(runtime, temporal, lane, stack) for lane in Lane]
        async with asyncio.TaskGroup() as tasks:
            for worker in workers:
                tasks.create_task(worker.run())
            relay = tasks.create_task(Relay(runtime.config, temporal).run())
            log.info("worker.ready")
            await stop.wait()
            relay.cancel()
            await asyncio.gather(*(worker.shutdown() for worker in workers))


async def _prepare_temporal(runtime: Runtime, stop: asyncio.Event, with_schedules: bool) -> Client | None:
    while not stop.is_set():
        try:
            temporal = await connect_temporal(runtime.config)
            await namespace.register_search_attributes(temporal)
            if with_schedules:
                await namespace.register_schedules(temporal, runtime.config)
        except (RuntimeError, RPCError) as error:
            log.warning("worker.waiting_for_temporal", address=runtime.config.temporal_address, cause=str(error))
            await asyncio.sleep(RECONNECT_SECONDS)
        else:
            return temporal
    return None


def _worker(runtime: Runtime, temporal: Client, lane: Lane, stack: AsyncExitStack) -> Worker:
    slots = ACTIVITY_SLOTS[lane]
    return Worker(
        temporal,
        task_queue=lane.task_queue,
        workflows=WORKFLOWS,
        activities=[definition for group in ACTIVITIES for definition in group(runtime, temporal).definitions()],
        activity_executor=stack.enter_context(ThreadPoolExecutor(2 * slots, thread_name_prefix=lane.task_queue)),
        max_concurrent_activities=slots,
        max_concurrent_local_activities=slots,
        max_concurrent_workflow_tasks=slots,
        max_cached_workflows=CACHED_WORKFLOWS[lane],
        # The default sandbox imports a workflow's modules again for every run. Ours keep no state between runs.
        workflow_runner=SandboxedWorkflowRunner(
            restrictions=SandboxRestrictions.default.with_passthrough_modules("workflows")
        ),
        interceptors=[SafeFailures()],
        # How long a dead worker's workflows wait before another takes them over.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        graceful_shutdown_timeout=timedelta(seconds=10),
    )
