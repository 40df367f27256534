from lumbung.core.errors import Refusal, VersionConflict


class SettingChanged(VersionConflict, code=15001, status=409):
    """Someone else saved this setting after you read it. Read it again."""


class SettingNotFound(Refusal, code=15002, status=404):
    """There is no setting with this key."""
