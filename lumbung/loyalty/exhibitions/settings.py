from pydantic import Field

from lumbung.core.settings.schemas import Setting


class ExhibitionSettings(Setting):
    """Which hours set an asset's level."""

    key = "exhibitions"

    level_follows_season: bool = Field(
        False, description="An asset's level follows the open season's hours, and starts again with each season."
    )
