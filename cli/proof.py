from pathlib import Path
from typing import Annotated

import typer

from cli.context import DataDir, deployment_runtime

app = typer.Typer(help="The proof of what is owed.", no_args_is_help=True)


@app.command()
def verify(
    proof: Annotated[Path, typer.Argument(help="A holder's reply from /v1/treasury/proof.")],
    published: Annotated[Path, typer.Argument(help="A copy of /transparency.json.")],
    user_id: Annotated[int | None, typer.Option(help="Your own id, which the proof must name.")] = None,
) -> None:
    """Check offline that a holder's money is in the published total. Exits with 0 when the files agree."""
    from lumbung_client.proof import ProofFailed, verify_files

    try:
        typer.echo(str(verify_files(proof, published, user_id=user_id)))
    except ProofFailed as failure:
        typer.echo(f"NOT PROVED. {failure}", err=True)
        raise typer.Exit(1) from None


@app.command()
def snapshot(data_dir: DataDir = None) -> None:
    """Publish a snapshot of this moment, beside the worker's daily ones. It cannot be taken back."""
    from lumbung.core.money import format_amount
    from lumbung.proof import building, service

    with deployment_runtime(data_dir) as runtime:
        snapshot_id = building.publish_now(runtime)
        with runtime.engine.begin() as conn:
            made = service.published(conn, snapshot_id)
    typer.echo(f"Snapshot {snapshot_id}: {format_amount(made.owed)} COIN owed, with the root {made.root}.")
