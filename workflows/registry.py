from workflows.delivery import DeliveryWorkflow
from workflows.rewards import RewardWorkflow
from workflows.sweep import SweepWorkflow
from workflows.vault import VaultWorkflow

WORKFLOWS: list[type] = [
    DeliveryWorkflow,
    RewardWorkflow,
    SweepWorkflow,
    VaultWorkflow,
]
