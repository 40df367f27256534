from workflows.delivery import DeliveryWorkflow
from workflows.rewards import RewardWorkflow
from workflows.savings import HoldingWorkflow, VipRegradeWorkflow
from workflows.sweep import SweepWorkflow
from workflows.vault import VaultWorkflow

WORKFLOWS: list[type] = [
    DeliveryWorkflow,
    HoldingWorkflow,
    RewardWorkflow,
    SweepWorkflow,
    VaultWorkflow,
    VipRegradeWorkflow,
]
