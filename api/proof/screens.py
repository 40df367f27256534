from api.screens.kinds import Action, Page, Screen, Table

SCREENS: list[Screen] = [
    Table(
        "snapshot/list",
        "Snapshots",
        columns="snapshot_id as Snapshot, as_of as Time, owed, cash as Counted cash, held, legal_holds, root",
        buttons="wind-down/request",
        empty="The worker publishes the first snapshot soon after it starts.",
    ),
    Table(
        "wind-down/list",
        "Wind-down files",
        columns="approval_id, as_of as Snapshot of, reason, requested_by, approved_by, expires_at",
        buttons="wind-down/request",
        row_buttons="wind-down/download",
        empty="No wind-down file has been approved.",
    ),
    Action("wind-down/request", "Ask for a wind-down file", grave=True),
    Page("wind-down/download", "Download", about="approval_id"),
]
