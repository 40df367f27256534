from workflows.rewards import RewardWorkflow
from workflows.sweep import SweepWorkflow
from workflows.vault import VaultWorkflow

WORKFLOWS: list[type] = [
    RewardWorkflow,
    SweepWorkflow,
    VaultWorkflow,
]
