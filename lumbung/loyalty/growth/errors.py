from lumbung.core.errors import Refusal


class TrackSwitchedOff(Refusal, code=17106, status=404):
    """This track is switched off."""
