from workflows.sweep import SweepWorkflow
from workflows.vault import VaultWorkflow

WORKFLOWS: list[type] = [
    SweepWorkflow,
    VaultWorkflow,
]
