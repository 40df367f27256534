"""Every kind of entity workflow. The sweep and the embedded stack's clock go through this list."""

from lumbung.dramas.subtitle_jobs import JOB_WORKFLOWS
from lumbung.dramas.videos import VIDEO_WORKFLOW
from lumbung.exhibitions.repairs import REPAIR_WORKFLOW
from lumbung.growth.facts import GROWTH_WORKFLOW
from lumbung.holding.settlement import HOLDING_WORKFLOW
from lumbung.levels.rebuilds import REBUILD_WORKFLOW
from lumbung.messaging.model import DELIVERY_WORKFLOW
from lumbung.outbox import WorkflowKind
from lumbung.payments.following import RECONCILIATION_WORKFLOW, REFUND_WORKFLOW, TOPUP_WORKFLOW, WITHDRAWAL_WORKFLOW
from lumbung.rewards.service import REWARD_WORKFLOW
from lumbung.treasury.book_checks import BOOK_CHECK_WORKFLOW
from lumbung.treasury.webhooks.delivery import WEBHOOK_WORKFLOW
from lumbung.vault.service import VAULT_WORKFLOW
from lumbung.vip.regrade import VIP_REGRADE_WORKFLOW
from migrate1to2.runs import IMPORT_WORKFLOW

KINDS: list[WorkflowKind] = [
    IMPORT_WORKFLOW,
    DELIVERY_WORKFLOW,
    HOLDING_WORKFLOW,
    GROWTH_WORKFLOW,
    REBUILD_WORKFLOW,
    REPAIR_WORKFLOW,
    REWARD_WORKFLOW,
    BOOK_CHECK_WORKFLOW,
    VAULT_WORKFLOW,
    VIP_REGRADE_WORKFLOW,
    WEBHOOK_WORKFLOW,
    RECONCILIATION_WORKFLOW,
    REFUND_WORKFLOW,
    TOPUP_WORKFLOW,
    WITHDRAWAL_WORKFLOW,
    VIDEO_WORKFLOW,
    *JOB_WORKFLOWS.values(),
]
