import hashlib
from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from lumbung.core.clock import Clock
from lumbung.core.errors import InvalidRequest
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.grids import text_of
from lumbung.core.tables.workbooks import is_workbook
from lumbung.staff.wording import rupiah
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.statements.reading import camt, swift, table
from lumbung.treasury.statements.reading.schemas import Answer, Contents, StatementFile, StatementOptions


def read(content: bytes, options: StatementOptions, known: Mapping[str, Answer], clock: Clock) -> StatementFile:
    """`known` holds the remembered answers, by layout. It needs no database, so call it outside a transaction."""
    text = "" if is_workbook(content) else text_of(content)
    if camt.is_camt(text):
        contents = camt.read_camt(text, clock)
    elif swift.is_swift(text):
        contents = swift.read_swift(text)
    else:
        contents = table.read_table(content, options, known, clock)
    since, until = _period(contents, options, clock)
    sha256 = hashlib.sha256(content).hexdigest()
    return StatementFile(contents.lines, since, until, _closing_balance(contents, options), sha256, contents.answered)


def _period(contents: Contents, options: StatementOptions, clock: Clock) -> tuple[date, date]:
    days = [line.day for line in contents.lines] or [min(day, clock.today()) for day in contents.period or ()]
    days += [min(contents.closing_day, clock.today())] if contents.closing_day else []
    if (until := options.until or max(days, default=None)) is None:
        raise FileUnreadable("The file has no lines. For a period with none, give until and closing_balance_idr.")
    since = options.since or min([*days, until])
    if since > until:
        raise InvalidRequest("since: must not be after until", field="since")
    if until > clock.today():
        raise InvalidRequest(f"The statement ends on {until}, which is still to come.", field="until")
    for line in contents.lines:
        if not since <= line.day <= until:
            raise FileUnreadable(f"Row {line.row} is dated {line.day}, outside {since} to {until}.", row=line.row)
    return since, until


def _closing_balance(contents: Contents, options: StatementOptions) -> Decimal | None:
    given, shown = options.closing_balance_idr, sorted(contents.closing_balances)
    spelt = " or ".join(map(rupiah, shown))
    if shown and given is not None and given not in shown:
        raise InvalidRequest(
            f"closing_balance_idr: the file's own balance ends at {spelt}", field="closing_balance_idr"
        )
    if given is not None or options.account is CashAccount.PROVIDER:  # its balance is asked for directly
        return given
    if len(shown) > 1:
        cause = "Either end of it could be the newest, or its last lines may not be booked, so say which"
        raise FileAmbiguous(
            f"The file may close at {spelt}. {cause}. Give closing_balance_idr.", option="closing_balance_idr"
        )
    return shown[0] if shown else None
