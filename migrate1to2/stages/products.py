"""S7: products, always as drafts, and the settings once they are approved."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from pydantic import ValidationError

from lumbung.core import db
from lumbung.core.records import describe_invalid
from lumbung.savings.products.schemas import ExclusiveScope, ProductSpec
from lumbung.savings.products.service import create_draft
from migrate1to2 import source
from migrate1to2.checks import Result, Sides
from migrate1to2.connection import Row
from migrate1to2.notes import Case, Entry, NoteKind
from migrate1to2.stages import product_specs, settings
from migrate1to2.steps import Stage, Step, Work

DRAFTED = Case("S7", "robots", "PRODUCT_DRAFTED", "Imported as a draft.")
UNUSABLE = Case("S7", "robots", "PRODUCT_UNUSABLE", "Not imported.", NoteKind.LEFT_OUT)
NO_PRODUCT = Case("S7", "robot_daily_income_rates", "DAILY_RATES_WITHOUT_PRODUCT", "Not imported.", NoteKind.LEFT_OUT)
OUTDATED = Case("S7", "robots", "PRODUCT_OUTDATED", "The rehearsed product stays as it is here.", NoteKind.WARNING)


def _translate(work: Work, noted: list[Entry]) -> dict[int, ProductSpec]:
    rates: dict[int, list[tuple[int, Decimal]]] = defaultdict(list)
    for robot_id, day, rate in work.source.rows(source.DAILY_RATES):
        rates[robot_id].append((day, rate))
    (by_category,) = work.source.rows(source.EXCLUSIVE_BY_CATEGORY)
    scopes = {
        category: ExclusiveScope.CATEGORY if is_by_category else ExclusiveScope.PRODUCT
        for category, is_by_category in zip(source.EXCLUSIVE_CATEGORIES, by_category, strict=True)
    }
    specs = {}

    def add(robot: Row) -> None:
        robot_id, status = robot[0], source.PRODUCT_STATUSES[robot[5]]

        def note(case: Case, detail: str) -> None:
            noted.append((case, robot_id, None, detail))

        try:
            specs[robot_id] = product_specs.translate(robot, rates.pop(robot_id, []), scopes, note)
        except ValidationError as error:
            note(UNUSABLE, describe_invalid(error))
        else:
            note(DRAFTED, f"{specs[robot_id].title} ({status} in 1.0)")

    for robot in work.source.rows(source.PRODUCTS):
        add(robot)
    noted += [(NO_PRODUCT, robot_id, None, f"rates for {len(days)} days") for robot_id, days in rates.items()]
    return specs


def _examine(work: Work) -> None:
    noted: list[Entry] = []
    _translate(work, noted)
    work.note(noted)


def _write(work: Work) -> int:
    """Staff may polish a rehearsed draft. It is written again only if 1.0's product has changed since."""
    specs, written = _translate(work, []), 0
    imported = dict(work.select("SELECT source_id, content FROM migration_links WHERE source_table = 'robots'"))
    work.note((OUTDATED, robot_id, None, "1.0 no longer has it") for robot_id in imported.keys() - specs.keys())
    for robot_id, spec in specs.items():
        if imported.get(robot_id) == spec.model_dump(mode="json"):
            continue
        product = create_draft(work.conn, work.runtime.clock, spec, legacy_id=robot_id)
        if product.status is not spec.status:
            work.note([(OUTDATED, robot_id, None, "it changed in 1.0 after it was published here")])
            continue
        written += work.execute(
            """INSERT INTO migration_links VALUES ('robots', %(robot_id)s, %(product_id)s, %(content)s)
               ON CONFLICT (source_table, source_id) DO UPDATE SET content = excluded.content""",
            robot_id=robot_id,
            product_id=product.product_id,
            content=db.jsonb(spec),
        )
    return written


def products_match(sides: Sides) -> Iterator[Result]:
    noted = "SELECT source_id::bigint FROM migration_notes WHERE run_id = %(id)s AND reason = %(reason)s"
    unusable = set(db.column(sides.conn, noted, id=sides.run.id, reason=UNUSABLE.reason))
    expected = [row for row in sides.source.rows(source.EXPECTED_PRODUCTS) if row[0] not in unusable]
    sql = "SELECT legacy_id FROM products WHERE legacy_id = ANY (%(ids)s::bigint[]) ORDER BY 1"
    return sides.compare("Products", "robots", expected, db.rows(sides.conn, sql, ids=[row[0] for row in expected]))


STAGE = Stage(
    "S7",
    "Products and settings",
    [
        Step(name="products", examine=_examine, write=_write),
        Step(name="settings", examine=settings.list_what_stays_behind, write=settings.write_settings),
    ],
    checks=[products_match],
)
