from lumbung.core.errors import Refusal


class SnapshotNotFound(Refusal, code=25001, status=404):
    """No such snapshot has been published."""


class NotInSnapshot(Refusal, code=25002, status=404):
    """This account is newer than the snapshot. The next one will have it."""


class SnapshotLapsed(Refusal, code=25003, status=410):
    """Each holder's part of a snapshot is kept for a week. Use a newer snapshot."""


class WindDownNotApproved(Refusal, code=25004, status=403):
    """A wind-down file is for the two admins who asked for it and approved it, for a day."""
