from lumbung.core import refs
from lumbung.core.errors import Refusal, VersionConflict


class RulesChanged(VersionConflict, code=17101, status=409):
    """Someone else saved these rules after you read them. Read them again."""


class RulesNotFound(Refusal, code=17102, status=404):
    """This ladder has no rules of that version."""


class TierNotFound(Refusal, code=17103, status=404):
    """There is no such tier."""


class TiersOverlap(Refusal, code=17104, status=409, tier_id=refs.Tier[int]):
    """Another tier of this track holds some of these levels."""


class RebuildNotFound(Refusal, code=17105, status=404):
    """There is no such rebuild."""
