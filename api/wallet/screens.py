from api.screens.kinds import Page, Screen, Table

SCREENS: list[Screen] = [
    Table(
        "ledger/list",
        "Ledger entries",
        about="user_id",
        template="panels/ledger.html",
        columns="id as Entry, created_at as Time, user_id, what, source as From, destination as To, amount, reference",
        buttons="ledger/statement",
        row_buttons="treasury/reverse",
        empty="No money has moved.",
    ),
    Page("ledger/statement", "Download a user's statement", about="user_id biz_type currency since until"),
]
