import json
from importlib import import_module
from typing import Annotated

import typer

from bench.harness import Size

# Each module has `run(size) -> dict`, whose result holds `ratios`.
BENCHMARKS = {
    "api": "bench.api",
    "cohort": "bench.cohort",
    "delivery": "bench.delivery",
    "history": "bench.history",
    "import": "bench.migrate1to2",
    "isolation": "bench.isolation",
    "ledger": "bench.ledger",
    "payments": "bench.payments",
    "proof": "bench.proof",
    "reports": "bench.reports",
    "statements": "bench.statements",
    "verify": "bench.verify",
}


def main(
    name: Annotated[str, typer.Argument(help=", ".join(BENCHMARKS))],
    as_json: Annotated[bool, typer.Option("--json", help="End with the result on one line.")] = False,
    large: Annotated[bool, typer.Option(help="Also run the largest sizes.")] = False,
    quick: Annotated[bool, typer.Option(help="A tiny run, which only shows that the benchmark works.")] = False,
) -> None:
    if name not in BENCHMARKS:
        raise typer.BadParameter(f"choose one of {', '.join(BENCHMARKS)}")
    result = import_module(BENCHMARKS[name]).run(Size.QUICK if quick else Size.LARGE if large else Size.USUAL)
    print(json.dumps({"benchmark": name, **result}, indent=None if as_json else 2))


if __name__ == "__main__":
    typer.run(main)
