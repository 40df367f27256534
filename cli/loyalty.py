"""Bringing points and exhibition hours over from files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from sqlalchemy import Connection

from cli.context import DataDir, deployment_runtime
from lumbung.core.clock import Clock
from lumbung.core.tables.spellings import DecimalMark

UNKNOWN_USERS_SHOWN_MAX = 20

points = typer.Typer(help="Points that partner sites share.", no_args_is_help=True)
exhibitions = typer.Typer(help="Exhibition hours.", no_args_is_help=True)

DryRun = Annotated[bool, typer.Option("--dry-run", help="Check everything and report, but write nothing.")]
Mark = Annotated[
    DecimalMark | None, typer.Option(case_sensitive=False, help="For a file in which 1.250 can be read two ways.")
]


def _files(what: str) -> Any:
    return typer.Option(exists=True, dir_okay=False, default_factory=list, show_default=False, help=what)


@points.command()
def backfill(
    files: Annotated[
        list[Path], typer.Argument(exists=True, dir_okay=False, help="CSV or xlsx: user_id, balance and perhaps site.")
    ],
    name: Annotated[str, typer.Option(help="Each user gets one entry under each name.")] = "initial",
    skip_unknown_users: Annotated[bool, typer.Option("--skip-unknown-users", help="Leave them out.")] = False,
    decimal_mark: Mark = None,
    dry_run: DryRun = False,
    data_dir: DataDir = None,
) -> None:
    """Sum each user's balances over the sites, and add the sum to their points. It is safe to repeat."""
    from lumbung.core.tables.reading import read_files
    from lumbung.loyalty.points import backfill as service

    if len({file.resolve() for file in files}) < len(files):
        raise typer.BadParameter("a file is named twice, which would count it twice")
    lines = read_files(files, service.COLUMNS, decimal_mark)
    with _all_or_nothing(data_dir, dry_run) as (conn, clock):
        done = service.backfill(conn, clock, lines, name=name, skip_unknown=skip_unknown_users)
    typer.echo(f"{'Would add' if dry_run else 'Added'} {done.points} points for {done.users} users.")
    if done.done_before:
        typer.echo(f"{done.done_before} users had theirs already.")
    if done.unknown_users:
        shown = ", ".join(map(str, done.unknown_users[:UNKNOWN_USERS_SHOWN_MAX]))
        typer.echo(f"Left out {len(done.unknown_users)} unknown users, starting with: {shown}")


@exhibitions.command()
def load(
    user_totals: Annotated[list[Path], _files("user_id, star_id, hours.")],
    asset_totals: Annotated[list[Path], _files("asset_id, season_hours, lifetime_hours.")],
    rewards: Annotated[list[Path], _files("Already paid: user_id, star_id, points and perhaps level.")],
    exhibitions: Annotated[
        list[Path], _files("Of the open season: source_id, user_id, star_id, asset_id, hours and perhaps deleted.")
    ],
    past_exhibitions: Annotated[list[Path], _files("Of earlier seasons, with the same columns.")],
    decimal_mark: Mark = None,
    dry_run: DryRun = False,
    data_dir: DataDir = None,
) -> None:
    """Load an earlier system's totals, reward records and exhibitions from CSV or xlsx. It is safe to repeat."""
    from lumbung.core.tables.reading import read_files
    from lumbung.loyalty.exhibitions import backfill

    if not any((user_totals, asset_totals, rewards, exhibitions, past_exhibitions)):
        raise typer.BadParameter("name at least one file")
    old = backfill.OldRecords(
        user_totals=read_files(user_totals, backfill.USER_TOTAL_COLUMNS, decimal_mark),
        asset_totals=read_files(asset_totals, backfill.ASSET_TOTAL_COLUMNS, decimal_mark),
        rewards=read_files(rewards, backfill.REWARD_COLUMNS, decimal_mark),
        exhibitions=read_files(exhibitions, backfill.EXHIBITION_COLUMNS, decimal_mark),
        past_exhibitions=read_files(past_exhibitions, backfill.EXHIBITION_COLUMNS, decimal_mark),
    )
    with _all_or_nothing(data_dir, dry_run) as (conn, clock):
        loaded = backfill.load(conn, clock, old)
    counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in loaded if name != "deleted")
    typer.echo(f"{'Would load' if dry_run else 'Loaded'} {counts}.")
    if loaded.deleted:
        typer.echo(f"Left out {loaded.deleted} deleted exhibitions.")


@contextmanager
def _all_or_nothing(data_dir: Path | None, dry_run: bool) -> Iterator[tuple[Connection, Clock]]:
    """A dry run is the real one, rolled back."""
    with deployment_runtime(data_dir) as runtime, runtime.engine.begin() as conn:
        yield conn, runtime.clock
        if dry_run:
            conn.rollback()
