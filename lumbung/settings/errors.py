from lumbung.errors import Refusal


class SettingChanged(Refusal, code=15001, status=409):
    """Someone else saved this setting after you read it. Read it again."""
