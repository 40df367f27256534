from workflows.delivery import DeliveryWorkflow
from workflows.migrate1to2 import ImportStageWorkflow, ImportWorkflow
from workflows.rewards import RewardWorkflow
from workflows.savings import HoldingWorkflow, VipRegradeWorkflow
from workflows.sweep import SweepWorkflow
from workflows.vault import VaultWorkflow

WORKFLOWS: list[type] = [
    ImportWorkflow,
    ImportStageWorkflow,
    DeliveryWorkflow,
    HoldingWorkflow,
    RewardWorkflow,
    SweepWorkflow,
    VaultWorkflow,
    VipRegradeWorkflow,
]
