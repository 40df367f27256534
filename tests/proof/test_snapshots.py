import random
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import psycopg
import pytest

from api.gauges import DeploymentGauges
from lumbung.core import db
from lumbung.core.errors import Fault
from lumbung.core.outbox import TaskQueue
from lumbung.ledger.mutations import Kind
from lumbung.ledger.posting import apply_mutations
from lumbung.proof import building, queries, service
from lumbung.proof.building import publish_now
from lumbung_client.proof import verify
from tests.support.ledger import mutation
from tests.support.payments import take_step
from tests.support.people import new_key
from tests.support.savings import buy
from tests.support.waiting import DAY, eventually, race

PROOF = "/v1/treasury/proof"


def test_every_kind_of_debt_is_counted_for_its_holder(
    runtime, app, sql, sandbox, operator, admin, make_user, top_up, fund, make_product, open_vault, books, check
):
    saver, debtor, blocked, empty, closed = (make_user() for _ in range(5))
    assert saver.refused(PROOF) == (404, "SNAPSHOT_NOT_FOUND")
    operator.pay(500)
    fund(500)
    top_up(saver, 1_000_000)
    top_up(blocked, 20_000)
    buy(saver, make_product(), 2)
    top_up(saver, 50_000, amount=49_000)
    for user, paid in ((closed, 7000), (empty, 3000)):
        top_up(user, 50_000, amount=paid)
    sql(f"UPDATE users SET status = 'CLOSED' WHERE id = {closed.id}")
    sql(f"SET LOCAL session_replication_role = replica; UPDATE payments SET user_id = NULL WHERE user_id = {empty.id}")
    order_no = top_up(debtor, 100_000)
    debtor.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=saver.id, amount="60")
    sandbox.ok("/dispute", order_no=order_no)
    take_step(runtime, order_no)
    assert debtor.balance(bucket="frozen") == 40
    open_vault(saver, "300.00000001")
    admin.ok("/v1/admin/user/restrict", user_id=blocked.id, kind="NO_WITHDRAWAL", reason="A dispute")
    operator.read()
    publish_now(runtime)

    published, coverage = app.get("/transparency.json").json(), saver.ok("/v1/treasury/coverage")
    assert Decimal(published["owed"]) == books().owed == Decimal("1499.00000001")
    assert (published["cash"], published["cash_as_of"]) == (operator.report["counted_cash"], coverage["as_of"])
    assert (published["held"], published["legal_holds"]) == (coverage["held"], "0") == ("79", "0")
    assert published["seal_head"] == admin.ok("/v1/admin/treasury/seal")["seal"]["head"]

    # The wallet, the principal, its yield, the suspense and the vault. What the debtor owes offsets nothing.
    assert check(saver).amount == 860 + 200 + 20 + 49 + Decimal("300.00000001")
    assert [check(user).amount for user in (debtor, blocked, empty)] == [40, 20, 0]
    with runtime.engine.begin() as conn:
        assert [service.proof_for(conn, user_id).amount for user_id in (closed.id, 0)] == [7, 3]
    assert make_user(5).refused(PROOF) == (404, "NOT_IN_SNAPSHOT")
    assert app.refused(PROOF) == (401, "UNAUTHENTICATED")


def test_the_root_is_what_the_books_owed_at_one_instant_while_writers_run(
    runtime, make_user, books, check, monkeypatch
):
    users, stop = [make_user(1000) for _ in range(4)], threading.Event()
    fill_part, at_the_instant = queries.fill_part, []

    def write(user):
        dice = random.Random(user.id)
        while not stop.is_set():
            kind, amount = dice.choice([Kind.INCOME, Kind.EXPENSE, Kind.FREEZE]), f"0.{dice.randint(1, 99999):08}"
            with runtime.engine.begin() as conn:
                apply_mutations(conn, [mutation(kind, user.id, amount)], at=runtime.clock.now())

    def fill_once_writers_have_moved_on(conn, catalog, tree, part):
        if part == 0:
            entries = "SELECT user_id, sum(available_delta + frozen_delta) FROM asset_ledgers GROUP BY 1"
            at_the_instant.append(dict(db.rows(conn, entries)))
            eventually(lambda: books().owed != sum(at_the_instant[-1].values()))
        fill_part(conn, catalog, tree, part)

    monkeypatch.setattr(queries, "fill_part", fill_once_writers_have_moved_on)
    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(write, user) for user in users[:3]]
        try:
            snapshot_ids = [publish_now(runtime) for _ in range(4)]
        finally:
            stop.set()
    assert [writer.result() for writer in writers] == [None] * 3
    for snapshot_id, owed in zip(snapshot_ids, at_the_instant, strict=True):
        counted = [check(user, snapshot_id=snapshot_id) for user in users]
        assert {each.user_id: each.amount for each in counted} == owed
        assert {each.owed for each in counted} == {sum(owed.values())}


def test_every_proof_verifies_at_any_size_and_shows_no_other_balance(runtime, sql, make_user):
    balances = {make_user(amount).id: Decimal(amount) for amount in ("100", "100", "250.5", "9" * 21)}
    # With the leaf of nobody: an odd level, a full block, one leaf over, and one block over a full run of blocks.
    for crowd in (0, 59, 60, 4092):
        sql(f"INSERT INTO users (id, created_at) SELECT generate_series(1, {crowd}), now() ON CONFLICT DO NOTHING")
        publish_now(runtime)
        with runtime.engine.begin() as conn:
            published = service.published(conn)
            tree = queries.get_tree(conn, published.snapshot_id)
            (last,) = queries.blocks(conn, tree, 1, queries.count_blocks(conn, tree) - 1, 1)
            for user_id in {*balances, *last.user_ids, *range(1, crowd, 97)} - {0}:
                proof = service.proof_for(conn, user_id)
                assert verify(proof.model_dump_json(), published.model_dump_json()).amount == balances.get(user_id, 0)
                seen = {each.sum for path in proof.paths for each in path.siblings}
                assert seen.isdisjoint(balances.values())
    with runtime.engine.begin() as conn:
        paths = [path for n in (3, 4) for path in service.proof_for(conn, max(balances), n).paths]
    assert len({path.salt for path in paths}) == len({path.amount for path in paths}) == 6
    assert len({tuple(each.side for each in path.siblings[:5]) for path in paths[1:]}) > 1


def test_racing_and_repeated_builders_publish_one_snapshot_a_day(runtime, sql, make_user, check):
    user = make_user(12)

    def build():
        building.take(runtime)
        building.finish(runtime)

    assert race([build] * 4) == [None] * 4
    build()
    assert (sql("SELECT count(*) FROM proof_snapshots"), check(user).amount) == ([(1,)], 12)


def test_the_workflow_carries_on_a_build_that_was_killed(
    runtime, app, clock, temporal, worker, make_user, crowd, check, monkeypatch
):
    user = make_user("98765.4321")
    temporal.keep_history(first := temporal.execute("proof"), "proof-published")
    assert check(user).snapshot_id == 1
    assert temporal.result(temporal.execute("proof")) == "Today's snapshot is published."

    clock.advance(DAY)
    monkeypatch.setattr(building, "BLOCKS_PER_STEP", 40)
    add_nodes, added = queries.add_nodes, []

    def killed_in_the_third_step(conn, tree, part, tier, first, nodes):
        add_nodes(conn, tree, part, tier, first, nodes)
        added.append((part, tier, first))
        if len(added) == 3:
            temporal.run(temporal.handle("killed").terminate())
            db.execute(conn, "SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(queries, "add_nodes", killed_in_the_third_step)
    temporal.run(temporal.client.start_workflow("proof", id="killed", task_queue=TaskQueue.STANDARD.in_temporal))
    eventually(lambda: not temporal.is_running("killed"))
    assert app.get("/transparency.json").json()["snapshot_id"] == check(user).snapshot_id == 1
    make_user(1)

    resumed = temporal.execute("proof")
    assert temporal.result(resumed) == "Snapshot 2 is published."
    assert added[:4] == [(0, 0, 0), (0, 0, 40), (1, 0, 0), (1, 0, 0)]
    assert check(user)[1:4] == (Decimal("98765.4321"), Decimal("98765.4321"), 2)
    stored = temporal.everything_stored(first, "killed", resumed)
    assert (b"of 198 blocks hashed" in stored, b"98765.4" in stored, b"987654321" in stored) == (True, False, False)


def test_a_build_goes_on_after_a_restore_takes_back_some_of_its_steps(
    temporal, worker, sql, make_user, check, monkeypatch
):
    user, advance, steps = make_user(8), building.advance, []

    def restored_before_the_last_step(runtime):
        if len(steps) == 5:
            lost = "DELETE FROM proof_nodes; DELETE FROM proof_blocks WHERE part = 2"
            sql(f"SET LOCAL session_replication_role = replica; {lost}")
        steps.append(advance(runtime))
        return steps[-1]

    monkeypatch.setattr(building, "advance", restored_before_the_last_step)
    assert temporal.result(temporal.execute("proof")) == "Snapshot 1 is published."
    assert steps[4:6] == ["Snapshot 1: 3 of 3 blocks hashed.", "Snapshot 1: 3 of 3 parts shuffled."]
    assert check(user).amount == 8


def test_a_snapshot_by_a_clock_that_was_a_year_ahead_stops_no_later_one(runtime, clock, make_user, check):
    user = make_user(8)
    clock.advance(365 * DAY)
    publish_now(runtime)
    clock.advance(-365 * DAY)
    for snapshot_id in (2, 3):
        assert building.take(runtime) == snapshot_id
        building.finish(runtime)
        assert building.take(runtime) == check(user).snapshot_id == snapshot_id
        clock.advance(DAY)
    assert check(user, snapshot_id=2).amount == 8


def test_a_tree_stays_a_week_and_its_figures_for_good(runtime, app, clock, make_user, check, lumbung_command):
    user = make_user(3)
    assert "Snapshot 1: 3 COIN owed" in lumbung_command("proof", "snapshot").output
    for seconds in (6 * DAY, DAY + 60):
        clock.advance(seconds)
        publish_now(runtime)
    assert user.refused(PROOF, snapshot_id=1) == (410, "SNAPSHOT_LAPSED")
    assert user.refused(PROOF, snapshot_id=4) == (404, "SNAPSHOT_NOT_FOUND")
    assert check(user, snapshot_id=2).amount == 3
    assert [each["snapshot_id"] for each in app.get("/transparency.json").json()["history"]] == [2, 1]


def test_monitoring_sees_how_old_the_proof_is(runtime, clock):
    def age():
        (gauge,) = (each for each in DeploymentGauges(runtime).collect() if each.name == "lumbung_proof_age_seconds")
        return gauge.samples[0].value

    assert age() == float("inf")
    publish_now(runtime)
    clock.advance(2 * DAY)
    assert age() == pytest.approx(2 * DAY, abs=1)


def test_sql_cannot_change_or_withdraw_what_is_published(runtime, sql, make_user, check):
    user = make_user(3)
    publish_now(runtime)
    columns = {"snapshots": "cash", "roots": "total", "trees": "secret", "blocks": "amounts", "nodes": "total"}
    for name, column in columns.items():
        for verb in (f"UPDATE {{}} SET {column} = {column}", "DELETE FROM {}", "TRUNCATE {} CASCADE"):
            with pytest.raises(psycopg.errors.RestrictViolation):
                sql(verb.format(f"proof_{name}"))
    for insert in ("proof_blocks VALUES (1, 0, 9, '', '{}', '{}')", "proof_nodes VALUES (1, 0, 0, 9, '', 0)"):
        with pytest.raises(psycopg.errors.RestrictViolation):
            sql(f"INSERT INTO {insert}")
    building.take(runtime, extra=True)
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        sql("INSERT INTO proof_roots VALUES (2, sha256(''), 2)")
    assert check(user)[1:4] == (3, 3, 1)


@pytest.mark.breaks_books
def test_nothing_is_published_from_books_that_do_not_add_up(runtime, app, sql, make_user):
    make_user(3)
    sql("SET LOCAL session_replication_role = replica; UPDATE user_assets SET available = 2")
    with pytest.raises(Fault, match="does not add up"):
        publish_now(runtime)
    assert app.get("/transparency.json").json()["name"] == "SNAPSHOT_NOT_FOUND"
