from functools import partial

from api.screens.kinds import Action, Caution, Page, Screen, Table
from lumbung.treasury.statements.matching import Outcome
from lumbung.treasury.statements.schemas import Line, OrdersRequested, Statement

# Its form is on the statement's page, and a refusal comes back to it there.
_on_line = partial(Action, about="statement_id", subject="statement/detail", template="statement_refused.html")


def _uploaded(statement: Statement) -> str:
    if left := statement.differences:
        return Caution(
            f"The statement is read. {left:,} {'line differs' if left == 1 else 'lines differ'} from the books."
        )
    return "The statement is matched." if any(statement.counts.values()) else "The statement is read. It has no lines."


def _paired(line: Line) -> str:
    return "The line is matched." if line.outcome is Outcome.MATCHED else Caution("Paired, but the amounts differ.")


def _unpaired(line: Line) -> str:
    return Caution("The line pairs by its reference or amount now.") if line.our_entry_ids else "The line is unpaired."


def _requested(reply: OrdersRequested) -> str:
    orders = "it" if len(reply.approval_ids) == 1 else "both orders"
    return f"Requested. The books change once another admin approves {orders}."


SCREENS: list[Screen] = [
    Table(
        "statement/list",
        "Statements",
        columns="statement_id, account, since, until, closing_balance_idr, counts as Lines, uploaded_by, uploaded_at",
        opens="statement/detail",
        buttons="files/statement statement-layout/list",
        intro="Each line of a bank's or the provider's statement is matched against the books.",
        empty="No statement has been uploaded.",
    ),
    Page(
        "statement/detail",
        "Statement",
        about="statement_id",
        heading=lambda statement: f"Statement {statement.statement_id}",
        columns="account, since, until, closing_balance_idr, uploaded_by, uploaded_at",
        template="panels/statement.html",
        parts="statement/lines",
    ),
    Table(
        "statement/lines",
        "All lines",
        about="statement_id",
        columns="outcome, day, file_row as Row, their_reference, description, their_amount_idr, our_amount_idr, "
        "our_reference",
        row_buttons="statement/unpair",
        empty="No lines to show.",
    ),
    Table(
        "statement/differences",
        "Differences",
        about="statement_id",
        columns="outcome, day, description, their_amount_idr, our_amount_idr, our_reference",
        empty="There are no differences.",
    ),
    _on_line("statement/resolve", "Explain a difference", done=_requested),
    _on_line("statement/pair", "Pair by hand", done=_paired),
    _on_line(
        "statement/unpair",
        "Unpair",
        carries="file_row",
        at_once=True,
        offered=lambda line: line.by_hand,
        done=_unpaired,
    ),
    _on_line("statement/approve", "Approve", operation="approval/approve", done="Approved and carried out."),
    _on_line("statement/reject", "Reject", operation="approval/reject", done="The request is rejected."),
    Page("statement/export", "Download as CSV", about="statement_id"),
    Action(
        "files/statement",
        "Upload a statement",
        intro="CSV, Excel, MT940 or camt.053, as the bank gave it. Up to 10 MB and 100,000 lines.",
        template="statement_upload.html",
        then="statement/detail",
        done=_uploaded,
    ),
    Table(
        "statement-layout/list",
        "Remembered layouts",
        template="panels/statement_layouts.html",
        row_buttons="statement-layout/forget",
        empty="Nothing has had to be asked.",
    ),
    Action("statement-layout/forget", "Forget", about="layout_id", at_once=True, done="The layout is forgotten."),
]
