from api.screens.kinds import Action, Page, Screen, Table

SCREENS: list[Screen] = [
    Page(
        "import/report",
        "Import",
        about="run_id",
        template="panels/import.html",
        changing=lambda report: report.run.state == "RUNNING",
        opens="import/notes",
        buttons="import/pause import/resume import/request-plan-approval import/cancel",
        empty="No import has been started. Start one with the command: lumbung migrate1to2 run",
    ),
    Table(
        "import/notes",
        "Notes",
        about="run_id stage reason",
        columns="kind, stage, reason, table, id, user_id, detail, action",
        empty="No notes to show.",
    ),
    Page("import/inventory", "Inventory", about="run_id", template="panels/import_inventory.html"),
    Table("import/list", "Runs", template="panels/runs.html"),
    Action(
        "import/pause",
        "Pause",
        offered=lambda status: status.run.state == "RUNNING" and not status.run.paused,
        at_once=True,
        done="The import is paused. No further batch begins.",
    ),
    Action(
        "import/resume",
        "Resume",
        offered=lambda status: status.run.state == "RUNNING" and status.waiting_for == "RESUME",
        at_once=True,
        done="The pause is lifted. The import goes on, unless it waits for an approval.",
    ),
    Action(
        "import/request-plan-approval",
        "Ask for the plan's approval",
        offered=lambda status: status.run.state == "RUNNING" and status.waiting_for == "PLAN_APPROVAL",
    ),
    Action(
        "import/cancel",
        "Cancel the run",
        offered=lambda status: status.run.state == "RUNNING",
        grave=True,
        done="The run is cancelled.",
    ),
]
