from workflows.delivery import DeliveryWorkflow
from workflows.dramas import EraseWorkflow, HistoryUpkeepWorkflow, TranslateWorkflow, VideoWorkflow
from workflows.loyalty import GrowthWorkflow, RebuildWorkflow, RepairWorkflow
from workflows.migrate1to2 import ImportStageWorkflow, ImportWorkflow
from workflows.payments import PaymentReconciliationWorkflow, RefundWorkflow, TopupWorkflow, WithdrawalWorkflow
from workflows.rewards import RewardWorkflow
from workflows.savings import HoldingWorkflow, VipRegradeWorkflow
from workflows.sweep import SweepWorkflow
from workflows.treasury import BookCheckWorkflow, TreasuryUpkeepWorkflow, WebhookWorkflow
from workflows.vault import VaultWorkflow

WORKFLOWS: list[type] = [
    ImportWorkflow,
    ImportStageWorkflow,
    DeliveryWorkflow,
    HoldingWorkflow,
    GrowthWorkflow,
    RebuildWorkflow,
    RepairWorkflow,
    RewardWorkflow,
    SweepWorkflow,
    TreasuryUpkeepWorkflow,
    BookCheckWorkflow,
    WebhookWorkflow,
    PaymentReconciliationWorkflow,
    RefundWorkflow,
    TopupWorkflow,
    VaultWorkflow,
    VipRegradeWorkflow,
    WithdrawalWorkflow,
    VideoWorkflow,
    TranslateWorkflow,
    EraseWorkflow,
    HistoryUpkeepWorkflow,
]
