from lumbung.core.features import Feature
from migrate1to2 import errors
from migrate1to2.blocks import RENEW_BLOCKS
from migrate1to2.control import APPROVE_PLAN
from migrate1to2.runs import IMPORT_WORKFLOW, import_closures

FEATURE = Feature(
    errors=[errors],
    actions=[APPROVE_PLAN, RENEW_BLOCKS],
    workflows=[IMPORT_WORKFLOW],
    intake_closures=[import_closures],
)
