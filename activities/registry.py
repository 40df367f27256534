from activities.base import Activities
from activities.sweep import SweepActivities
from activities.vault import VaultActivities

ACTIVITIES: list[type[Activities]] = [
    SweepActivities,
    VaultActivities,
]
