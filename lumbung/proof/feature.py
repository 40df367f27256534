from lumbung.core.features import Feature
from lumbung.proof import errors
from lumbung.proof.wind_down import WIND_DOWN

FEATURE = Feature(errors=[errors], actions=[WIND_DOWN])
