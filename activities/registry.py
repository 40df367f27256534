from activities.base import Activities
from activities.delivery import DeliveryActivities
from activities.dramas import DramaActivities
from activities.loyalty import LoyaltyActivities
from activities.migrate1to2 import ImportActivities
from activities.payments import PaymentActivities
from activities.rewards import RewardActivities
from activities.savings import SavingsActivities
from activities.sweep import SweepActivities
from activities.treasury import TreasuryActivities
from activities.vault import VaultActivities

ACTIVITIES: list[type[Activities]] = [
    ImportActivities,
    DeliveryActivities,
    LoyaltyActivities,
    PaymentActivities,
    RewardActivities,
    SavingsActivities,
    SweepActivities,
    TreasuryActivities,
    VaultActivities,
    DramaActivities,
]
