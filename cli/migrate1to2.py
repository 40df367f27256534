"""`lumbung migrate1to2 ...`. The worker does the import; these commands start it, steer it and watch it."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.context import DataDir, deployment_runtime

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from lumbung.core.clock import Clock
    from migrate1to2.runs import Run

app = typer.Typer(help="Import a 1.0 database.", no_args_is_help=True)

DSN_HELP = "The 1.0 database, as a libpq URL or key=value string. It is only read."
SourceDsn = Annotated[str, typer.Option(metavar="DSN", envvar="LUMBUNG_IMPORT_SOURCE", help=DSN_HELP)]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Write the report here as JSON, and beside it as HTML.")
]
RunId = Annotated[int | None, typer.Option("--run", min=1, max=2**31, help="A run's number. By default, the latest.")]


class ChainColumn(StrEnum):
    INVITER_FANS = "inviter_fans"
    INVITER_USER_IDS = "inviter_user_ids"


@app.command("mapping")
def print_mapping(source: SourceDsn, data_dir: DataDir = None) -> None:
    """Print a first mapping of the source, to check and edit by hand."""
    from migrate1to2.inventory.draft import draft

    typer.echo(draft(source), nl=False)


@app.command()
def run(
    source: SourceDsn,
    mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="How the source differs from the reference schema, in TOML.")
    ] = None,
    plan: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An agreed repayment plan, in JSON. Balances go to vaults on it."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report what a final run would do.")] = False,
    rehearse: Annotated[bool, typer.Option("--rehearse", help="Copy everything but money, while 1.0 is live.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm the translated settings.")] = False,
    report: ReportFile = None,
    prefer_chain: Annotated[
        ChainColumn | None, typer.Option(case_sensitive=False, help="Which chain counts for users who have both.")
    ] = None,
    history_months: Annotated[
        int | None, typer.Option(min=0, max=1200, help="Take only this many months of watch history.")
    ] = None,
    stage: Annotated[str | None, typer.Option(metavar="S0..S8", help="Stop after this stage, and exit with 3.")] = None,
    batch: Annotated[int, typer.Option(min=1, max=50_000, help="Rows in one transaction.")] = 5000,
    data_dir: DataDir = None,
) -> None:
    """Start or rejoin the import. Exits with 0 only when it passes."""
    from cli import migrate1to2_output as output
    from migrate1to2.mapping.file import read_mapping
    from migrate1to2.mapping.schemas import SourceMapping
    from migrate1to2.plan_file import read_plan
    from migrate1to2.report_files import require_writable
    from migrate1to2.runs import Chain, Mode
    from migrate1to2.stages import STAGES
    from migrate1to2.start import Options, start

    if dry_run and rehearse:
        raise typer.BadParameter("choose --dry-run or --rehearse, not both")
    codes = [known.code for known in STAGES]
    if stage and stage.upper() not in codes:
        raise typer.BadParameter(f"choose one of {', '.join(codes)}", param_hint="--stage")
    if report:
        require_writable(report)
    options = Options(
        mode=Mode.DRY_RUN if dry_run else Mode.REHEARSAL if rehearse else Mode.FINAL,
        mapping=read_mapping(mapping) if mapping else SourceMapping(),
        plan=read_plan(plan) if plan else None,
        prefer_chain=Chain(prefer_chain.name) if prefer_chain else None,
        history_months=history_months,
        approve_settings=yes,
        batch_size=batch,
        stop_after=stage and stage.upper(),
    )
    with deployment_runtime(data_dir) as runtime:
        started = start(runtime, source, options)
        if started.has_opened:
            typer.echo(f"Run {started.id} has already imported this source. Verifying it again.")
            raise typer.Exit(output.verify_again(runtime, started, source, report))
        raise typer.Exit(output.follow(runtime, started.id, report))


@app.command()
def verify(
    source: Annotated[
        str | None,
        typer.Option(
            metavar="DSN", envvar="LUMBUNG_IMPORT_SOURCE", help="Where the 1.0 database is now, if it has moved."
        ),
    ] = None,
    report: ReportFile = None,
    data_dir: DataDir = None,
) -> None:
    """Compare both databases again, as S8 did. Exits with 0 when they agree."""
    from cli import migrate1to2_output as output
    from migrate1to2 import runs
    from migrate1to2.report_files import require_writable

    if report:
        require_writable(report)
    with deployment_runtime(data_dir) as runtime:
        with runtime.engine.begin() as conn:
            latest = runs.last_compared(conn)
        raise typer.Exit(output.verify_again(runtime, latest, source, report))


@app.command()
def status(run_id: RunId = None, report: ReportFile = None, data_dir: DataDir = None) -> None:
    """Show where a run stands."""
    from cli import migrate1to2_output as output
    from migrate1to2.report import full_report
    from migrate1to2.report_files import require_writable

    if report:
        require_writable(report)
    with deployment_runtime(data_dir) as runtime, runtime.engine.begin() as conn:
        output.show_report(runtime, full_report(conn, runtime.clock, run_id), report)


@app.command()
def pause(data_dir: DataDir = None) -> None:
    """Stop after the batch under way."""
    from migrate1to2 import control

    _steer(data_dir, control.pause, "is paused")


@app.command()
def resume(data_dir: DataDir = None) -> None:
    """Go on after a pause, or after --stage."""
    from migrate1to2 import control

    _steer(data_dir, control.resume, "goes on")


@app.command()
def approve(data_dir: DataDir = None) -> None:
    """Confirm the translated settings, which `status` shows."""
    from migrate1to2 import control

    _steer(data_dir, control.approve_settings, "may write its settings")


@app.command()
def cancel(data_dir: DataDir = None) -> None:
    """End a run that has moved no money."""
    from migrate1to2 import control

    _steer(data_dir, control.cancel, "is cancelled")


@app.command()
def sample(
    target: Annotated[str, typer.Option(metavar="DSN", help="An empty database to fill.")],
    users: Annotated[int, typer.Option(min=1, max=10_000_000)] = 1000,
    data_dir: DataDir = None,
) -> None:
    """Generate a 1.0 database, as untidy as a real one."""
    from migrate1to2.sample import SAMPLE_SIGN_IN
    from migrate1to2.sample.generate import generate

    generate(target, users)
    typer.echo(f"Made {users} users. One is {SAMPLE_SIGN_IN[0]}, and all have the password {SAMPLE_SIGN_IN[1]}")


def _steer(data_dir: Path | None, command: Callable[["Connection", "Clock", None], "Run"], outcome: str) -> None:
    with deployment_runtime(data_dir) as runtime, runtime.engine.begin() as conn:
        steered = command(conn, runtime.clock, None)
    typer.echo(f"Run {steered.id} {outcome}.")
