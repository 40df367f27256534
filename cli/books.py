import typer

from cli.context import DataDir, deployment_runtime

app = typer.Typer()


@app.command()
def verify(data_dir: DataDir = None) -> None:
    """Run every check of the books. Exits with 0 when they hold."""
    from lumbung.treasury.verify import verify_books

    with deployment_runtime(data_dir) as runtime, runtime.engine.begin() as conn:
        results = verify_books(conn)
    for name, findings in results.items():
        typer.echo(f"{'FAILED' if findings else 'ok':6}  {name.replace('_', ' ')}")
        for finding in findings:
            typer.echo(f"        {finding.subject}: {finding.problem}")
    if any(results.values()):
        raise typer.Exit(1)
    typer.echo("The books hold.")
