from typing import Annotated

import typer

from cli.context import DataDir, load_config
from lumbung import deployment
from lumbung.runtime import open_runtime
from migrations import schema

app = typer.Typer(help="The database schema.", no_args_is_help=True)


@app.command()
def upgrade(data_dir: DataDir = None) -> None:
    """Bring the schema up to this release, in one transaction."""
    with open_runtime(load_config(data_dir)) as runtime, runtime.engine.begin() as conn:
        schema.upgrade(conn)
        deployment.adopt_rate(conn, runtime.config.coin_idr)
    typer.echo("The schema is up to date.")


@app.command()
def downgrade(
    revision: Annotated[str, typer.Argument(help="A revision such as 0004, or `base`.")], data_dir: DataDir = None
) -> None:
    """Take the schema back to an earlier revision."""
    typer.confirm("This drops what later revisions added, with its data. Go on?", abort=True)
    with open_runtime(load_config(data_dir)) as runtime, runtime.engine.begin() as conn:
        schema.downgrade(conn, revision)
    typer.echo(f"The schema is at {revision}.")
