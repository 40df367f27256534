import asyncio
import contextlib
import os
import signal
import threading
import uuid
from datetime import timedelta

import psutil
import psycopg
import pytest
import redis
from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes

from devstack.binaries import ensure_binaries
from devstack.errors import StackError
from devstack.leftovers import is_alive
from devstack.ports import LOOPBACK, free_port
from devstack.servers import Postgres, Redis, Temporal

PASSWORD = "marker 'quoted\" /@:#% \\pass"


def assert_private(server):
    process = psutil.Process(server.pid)
    assert "marker" not in " ".join(process.cmdline()) + server.log_file.read_text()
    listening = [socket for socket in process.net_connections() if socket.status == psutil.CONN_LISTEN]
    assert {socket.laddr.ip for socket in listening} == {LOOPBACK}


@pytest.fixture(scope="module")
def own_postgres(tmp_path_factory):
    closed = tmp_path_factory.mktemp("closed") / "to other users"
    closed.mkdir(mode=0o700)
    with Postgres(ensure_binaries(), closed / "postgres", free_port(), PASSWORD, durable=False) as server:
        yield server


def test_postgres_runs_unprivileged_under_a_folder_that_stays_closed(own_postgres):
    assert psutil.Process(own_postgres.pid).uids().effective != 0
    assert own_postgres.folder.parent.stat().st_mode & 0o777 == 0o700
    with psycopg.connect(own_postgres.url, autocommit=True) as conn:
        conn.execute("CREATE DATABASE another")
        assert conn.execute("SELECT lower('É'), current_setting('max_connections')").fetchone() == ("é", "200")


def test_postgres_needs_its_password(own_postgres):
    assert_private(own_postgres)
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(own_postgres.url, password="wrong")


def test_postgres_restarts_after_kill_9_although_a_backend_is_still_busy(own_postgres):
    with psycopg.connect(own_postgres.url, autocommit=True) as conn:
        conn.execute("SET synchronous_commit = on")
        conn.execute("CREATE TABLE kept AS SELECT 7 AS number")
        backend = psutil.Process(conn.info.backend_pid)
        spinning = threading.Event()
        conn.add_notice_handler(lambda notice: spinning.set())

        def spin():
            with contextlib.suppress(psycopg.OperationalError):
                conn.execute("SET statement_timeout = '200s'")
                conn.execute("DO $$ BEGIN RAISE NOTICE 'spinning'; LOOP END LOOP; END $$")

        thread = threading.Thread(target=spin)
        thread.start()
        assert spinning.wait(100)
        os.kill(own_postgres.pid, signal.SIGKILL)
        while own_postgres.running:
            os.sched_yield()
        assert is_alive(backend)
        own_postgres.start()
        thread.join()

    assert not is_alive(backend)
    with psycopg.connect(own_postgres.url) as conn:
        assert conn.execute("SELECT number FROM kept").fetchall() == [(7,)]


def test_redis_needs_its_password_and_keeps_keys_through_a_kill(tmp_path):
    with Redis(ensure_binaries(), tmp_path, free_port(), PASSWORD) as server:
        assert_private(server)
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(LOOPBACK, server.port, retry=None).ping()
        redis.Redis.from_url(server.url).set("token", "kept")
        server.kill()
        server.start()
        assert redis.Redis.from_url(server.url).get("token") == b"kept"
    assert not server.running


def test_a_taken_port_is_named(tmp_path, own_postgres):
    with pytest.raises(StackError, match=f"another program is using port {own_postgres.port}"):
        Redis(ensure_binaries(), tmp_path, own_postgres.port, PASSWORD).start()
    assert free_port(own_postgres.port) != own_postgres.port


def test_temporal_uses_a_new_namespace_at_once_and_keeps_workflows_through_a_kill(tmp_path):
    namespace = uuid.uuid4().hex
    attributes = TypedSearchAttributes([SearchAttributePair(SearchAttributeKey.for_int("Owner"), 7)])

    async def start_workflow(address):
        client = await Client.connect(address, namespace=namespace)
        register = RegisterNamespaceRequest(namespace=namespace, workflow_execution_retention_period=timedelta(days=1))
        await client.workflow_service.register_namespace(register)
        await client.operator_service.add_search_attributes(
            AddSearchAttributesRequest(
                namespace=namespace, search_attributes={"Owner": IndexedValueType.INDEXED_VALUE_TYPE_INT}
            )
        )
        await client.start_workflow("Waiting", id="kept", task_queue="none", search_attributes=attributes)

    async def describe(address):
        client = await Client.connect(address, namespace=namespace)
        return await client.get_workflow_handle("kept").describe()

    with Temporal(ensure_binaries(), tmp_path, free_port()) as server:
        assert_private(server)
        asyncio.run(start_workflow(server.address))
        assert (tmp_path / "temporal.db-wal").exists()
        server.kill()
        server.start()
        assert asyncio.run(describe(server.address)).status == WorkflowExecutionStatus.RUNNING
