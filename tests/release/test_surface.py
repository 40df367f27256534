"""What a program written against a release may rely on. Each release's documents are in a folder of its number."""

import json
import re

import pytest
import typer
from fastapi.routing import iter_route_contexts

from api.admin import create_admin
from api.app import create_app
from cli.main import app as command_line
from tests.release.recording import RELEASES, keep

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
# Only providers call these. They are served, and no longer described.
CALLBACKS = "/callbacks/"


def walk(document, schema, place, inside=()):
    """Every schema within a schema, with its place: `items[].amount`."""
    if reference := schema.get("$ref"):
        if reference not in inside:
            named = document["components"]["schemas"][reference.rpartition("/")[2]]
            yield from walk(document, named, place, (*inside, reference))
        return
    yield place, schema
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from walk(document, option, place, inside)
    for name, field in schema.get("properties", {}).items():
        yield from walk(document, field, f"{place}.{name}", inside)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from walk(document, schema[key], f"{place}[]", inside)


def places(document):
    """Whether the place is in a request, the place, and its schema."""
    for path, methods in document["paths"].items():
        if path.startswith(CALLBACKS):
            continue
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            parameters = operation.get("parameters", ())
            query = {
                "properties": {each["name"]: each["schema"] for each in parameters},
                "required": [each["name"] for each in parameters if each["required"]],
            }
            sent = [query, *(each["schema"] for each in operation.get("requestBody", {}).get("content", {}).values())]
            success = operation["responses"].get("200", {})
            returned = [each.get("schema", {}) for each in success.get("content", {}).values()]
            for is_request, name, schemas in ((True, "request", sent), (False, "reply", returned)):
                for schema in schemas:
                    yield from ((is_request, *found) for found in walk(document, schema, f"{route} {name}"))


def offers(document):
    """May only grow."""
    found = set(re.findall(r"^\| \d+ \| \S+ \| \S+", document["info"]["description"], re.M))
    for is_request, place, schema in places(document):
        found |= {place, *(f"{place} may be {value}" for value in schema.get("enum", ()))}
        if is_request and "type" in schema:
            found.add(f"{place} may be {schema['type']}")
        if not is_request:
            found |= {f"{place}.{name} is always there" for name in schema.get("required", ())}
    return found


def demands(document):
    """By place. Where the place was released, these may not grow."""
    found = {}
    for is_request, place, schema in places(document):
        here = found.setdefault(place, set())
        if is_request:
            here |= {f"{place} needs {name}" for name in schema.get("required", ())}
        elif "type" in schema:
            here.add(f"{place} may come as {schema['type']}")
    return found


def bounds(document):
    """Signed so that a larger number is a tighter bound."""
    return {
        (place, key): schema[key] if key in LOWER_BOUNDS else -schema[key]
        for is_request, place, schema in places(document)
        for key in (*LOWER_BOUNDS, *UPPER_BOUNDS)
        if is_request and key in schema
    }


def breaks(released, current):
    old_demands, old_bounds = demands(released), bounds(released)
    found = [f"gone: {offer}" for offer in offers(released) - offers(current)]
    found += [f"new: {each}" for place, now in demands(current).items() for each in now - old_demands.get(place, now)]
    for (place, key), bound in bounds(current).items():
        if place in old_demands and bound > old_bounds.get((place, key), float("-inf")):
            found.append(f"tighter: {place} {key}")
    return sorted(found)


@pytest.mark.parametrize(("name", "create"), [("app", create_app), ("admin", create_admin)])
def test_every_released_route_field_and_error_code_still_works(runtime, name, create):
    current = create(runtime).openapi()
    keep(f"{name}.openapi.json", lambda: json.dumps(current, separators=(",", ":")).encode())

    for release in RELEASES:
        assert breaks(json.loads((release / f"{name}.openapi.json").read_text()), current) == []


def test_released_callbacks_are_served_and_not_described(runtime):
    app = create_app(runtime)
    served = {route.path for route in iter_route_contexts(app.routes)}
    paths = json.loads((RELEASES[0] / "app.openapi.json").read_text())["paths"]
    assert set() < {path for path in paths if path.startswith(CALLBACKS)} <= served
    assert [path for path in app.openapi()["paths"] if path.startswith(CALLBACKS)] == []


def test_the_comparison_notices_each_kind_of_break():
    text = (RELEASES[0] / "app.openapi.json").read_text()
    released, changed = json.loads(text), json.loads(text.replace("INSUFFICIENT_FUNDS", "NO_FUNDS"))
    del changed["paths"]["/v1/vault/list"]
    transfer = changed["paths"]["/v1/asset/transfer"]["post"]
    request, reply = (
        next(walk(changed, part["content"]["application/json"]["schema"], ""))[1]
        for part in (transfer["requestBody"], transfer["responses"]["200"])
    )
    request["required"].append("otp")
    request["properties"]["request_id"]["maxLength"] = 8
    reply["properties"]["available"] = {"type": "number"}

    found = "\n".join(breaks(released, changed))

    for expected in (
        "INSUFFICIENT_FUNDS",
        "gone: POST /v1/vault/list request",
        "new: POST /v1/asset/transfer request needs otp",
        "tighter: POST /v1/asset/transfer request.request_id maxLength",
        "new: POST /v1/asset/transfer reply.available may come as number",
    ):
        assert expected in found


def command_lines(command, words):
    yield words
    yield from (f"{words} {flag}" for parameter in command.params for flag in parameter.opts)
    for name, below in getattr(command, "commands", {}).items():
        yield from command_lines(below, f"{words} {name}")


def test_every_released_command_and_flag_is_still_there():
    current = set(command_lines(typer.main.get_command(command_line), "lumbung"))
    keep("commands.txt", lambda: "".join(f"{line}\n" for line in sorted(current)).encode())

    for release in RELEASES:
        assert set((release / "commands.txt").read_text().splitlines()) - current == set()
