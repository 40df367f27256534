from api.screens.kinds import Screen, Table

SCREENS: list[Screen] = [
    Table(
        "report/daily",
        "Daily figures",
        template="panels/figures.html",
        empty="These days have not been counted yet. After an upgrade, the worker first goes through the whole ledger.",
    )
]
