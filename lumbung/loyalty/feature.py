from lumbung.core.features import Feature
from lumbung.loyalty.exhibitions import errors as exhibitions_errors
from lumbung.loyalty.exhibitions.repairs import REPAIR, REPAIR_WORKFLOW
from lumbung.loyalty.exhibitions.settings import ExhibitionSettings
from lumbung.loyalty.growth import errors as growth_errors
from lumbung.loyalty.growth.checks import tracks_match_facts
from lumbung.loyalty.growth.service import GROWTH_WORKFLOW
from lumbung.loyalty.levels import errors as levels_errors
from lumbung.loyalty.levels.rebuilds import REBUILD_WORKFLOW
from lumbung.loyalty.partners import errors as partners_errors
from lumbung.loyalty.personal_data import PERSONAL_DATA
from lumbung.loyalty.points import errors as points_errors
from lumbung.loyalty.points.checks import points_match_entries
from lumbung.loyalty.points.service import give_register_gift
from lumbung.loyalty.rewards import errors as rewards_errors
from lumbung.loyalty.rewards.service import REWARD_WORKFLOW
from lumbung.loyalty.spending import errors as spending_errors
from lumbung.loyalty.spending.activity import GAMES, GIFTS_RECEIVED, GIFTS_SENT

FEATURE = Feature(
    errors=[
        exhibitions_errors,
        growth_errors,
        levels_errors,
        partners_errors,
        points_errors,
        rewards_errors,
        spending_errors,
    ],
    settings=[ExhibitionSettings],
    actions=[REPAIR],
    workflows=[GROWTH_WORKFLOW, REBUILD_WORKFLOW, REPAIR_WORKFLOW, REWARD_WORKFLOW],
    checks=[points_match_entries, tracks_match_facts],
    activity=[GIFTS_SENT, GIFTS_RECEIVED, GAMES],
    welcomes=[give_register_gift],
    personal_data=PERSONAL_DATA,
)
