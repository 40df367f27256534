"""Schemathesis on every operation of both APIs, signed in, over a deployment that has one of everything."""

import os
from base64 import b64encode
from collections import defaultdict

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from api.admin import EXPORTS
from lumbung.treasury.webhooks import targets
from tests.support.http import Api
from tests.support.people import admin_tokens, user_tokens

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
SIGNED_BY_PROVIDERS = {"POST /callbacks/vod", "POST /callbacks/ghostcut/{reference}"}
# One function makes every export, with the filters of its list. These stand for the rest: a list that pages, a list
# with a required id, and one that is sent whole.
FUZZED_EXPORTS = {f"/v1/admin/{name}/export" for name in ("audit/list", "user/list", "season/totals", "report/daily")}
OTHER_EXPORTS = {route.path for route in EXPORTS.routes} - FUZZED_EXPORTS
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))

pytestmark = [pytest.mark.slow, pytest.mark.timeout(EXAMPLES * 120)]


@pytest.fixture(autouse=True)
def no_name_lookups(monkeypatch):
    """A generated webhook address must not be looked up."""
    monkeypatch.setattr(targets, "public_addresses", lambda target: [])


@pytest.fixture
def config(config):
    """A write through the replica would be a 500."""
    read_only = config.database_url.get_secret_value() + "?options=-cdefault_transaction_read_only%3Don"
    return config.model_copy(update={"replica_url": type(config.database_url)(read_only)})


def fuzz(api: Api, authorization, real_ids):
    """Returns the failures, and the statuses seen by operation. A body with ids is sent again with ids that exist."""
    schema = schemathesis.openapi.from_url(f"{api.url}/openapi.json", timeout=60)
    schema.config.generation.update(with_security_parameters=False)
    failures, statuses = [], defaultdict(set)

    def send(case):
        reply = case.call(headers={"Authorization": authorization(case.path)})
        statuses[case.operation.label].add(reply.status_code)
        try:
            case.validate_response(reply, checks=CHECKS)
        except BaseExceptionGroup as problems:
            failures.append(f"{case.operation.label} {case.body!r:.300}: {reply.text:.300} {problems.exceptions}")

    for operation in (found.ok() for found in schema.get_all_operations()):
        if operation.path in OTHER_EXPORTS:
            continue
        takes_json = any(body.media_type == "application/json" for body in operation.body)
        # Any bytes are a valid upload, so there is no invalid one to make.
        for mode in GenerationMode if takes_json or operation.query else [GenerationMode.POSITIVE]:

            @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(mode))
            def run(case):
                send(case)
                if isinstance(case.body, dict) and (known := case.body.keys() & real_ids.keys()):
                    case.body |= {field: real_ids[field] for field in known}
                    send(case)

            run()
    return failures, statuses


def assert_sound(failures, statuses):
    assert not failures, "\n".join(failures)
    # A run that was turned away at the door would prove nothing.
    assert {label for label, seen in statuses.items() if seen == {401}} <= SIGNED_BY_PROVIDERS
    assert sum(200 in seen for seen in statuses.values()) > len(statuses) / 2


@pytest.fixture
def real_ids(business):
    first = ("product_id", "drama_id", "episode_id", "video_id", "comment_id", "gift_id", "group_id", "resource_id")
    return dict.fromkeys(first, 1) | business.inside.ids | {"to_user_id": business.outside.id}


def test_the_app_api_keeps_to_its_schema(app, runtime, business, real_ids, loyalty_rules):
    def authorization(path):
        if path.startswith(("/v1/partner/", "/users/")):
            return "Basic " + b64encode(":".join(loyalty_rules.partner).encode()).decode()
        # A new one each time, since some routes sign the caller out.
        return f"Bearer {user_tokens(runtime, business.inside.id).access_token}"

    assert_sound(*fuzz(app, authorization, real_ids))


def test_the_admin_api_keeps_to_its_schema(admin_api, runtime, make_admin, real_ids):
    admin_id = make_admin().id

    def authorization(_):
        return f"Bearer {admin_tokens(runtime, admin_id).access_token}"

    failures, statuses = fuzz(admin_api, authorization, real_ids)
    assert_sound(failures, statuses)
    assert all(statuses[f"POST {path}"] for path in FUZZED_EXPORTS)
