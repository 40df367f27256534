"""SQL that depends on a request is assembled with `lumbung.core.sql`, never from strings."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = ("lumbung", "api", "activities", "workflows", "worker", "cli", "migrate1to2")
EXEMPT = (
    "lumbung/ledger/",
    # Bulk copies.
    "lumbung/core/db.py",
    "migrate1to2/notes.py",
    "migrate1to2/runner.py",
    "migrate1to2/sample/",
    "migrate1to2/source.py",
    "migrate1to2/stages/",
    # Tables and columns that only the source's catalog knows.
    "migrate1to2/inventory/",
    "migrate1to2/mapping/",
    # DDL takes no parameters.
    "lumbung/dramas/playback/partitions.py",
)
# Stands for whatever is put into a string.
HOLE = "\0"
LOOKS_LIKE_SQL = re.compile(
    r"\b(SELECT|INSERT INTO|UPDATE|DELETE FROM|WHERE|ORDER BY|RETURNING)\s|\s(AND|OR)\s|%\(\0?\w*\)s"
)
TEMPORAL_QUERY = re.compile("ExecutionStatus|WorkflowId|WorkflowType")
# A table, a whole subquery or a row count is neither a condition nor a column list.
OPEN_PLACE = re.compile(r"\b(FROM \(?|JOIN \(?|EXISTS \(|LIMIT |OFFSET )$")
CONSTANT = re.compile(r"(\w+\.)?[A-Z_][A-Z_0-9]*")


def is_join(node):
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "join"


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def parts_of(node):
    """The pieces of a string that is put together, in order."""
    if isinstance(node, ast.JoinedStr):
        return [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Mod)):
        return [*parts_of(node.left), *parts_of(node.right)]
    if isinstance(node, ast.AugAssign):
        return [node.target, *parts_of(node.value)]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        return [*parts_of(node.func.value), *node.args, *node.keywords]
    return [node]


def joined_constants(trees):
    return {
        target.id
        for tree in trees
        for node in tree.body
        if isinstance(node, ast.Assign) and any(map(is_join, ast.walk(node.value)))
        for target in node.targets
        if isinstance(target, ast.Name)
    }


def offending_lines(tree, joined):
    functions = [
        node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
    ]
    at_run_time = {node for function in functions for node in ast.walk(function)}

    def is_fixed(part):
        source = ast.unparse(part)
        if is_text(part):
            return True
        if source.split(".")[-1] in joined or any(map(is_join, ast.walk(part))):
            return False
        return part not in at_run_time or CONSTANT.fullmatch(source)

    for node in ast.walk(tree):
        if is_join(node) and is_text(node.func.value) and node.func.value.value.strip() in ("AND", "OR"):
            yield node.lineno
        parts = parts_of(node)
        text = "".join(part.value if is_text(part) else HOLE for part in parts)
        if HOLE in text and LOOKS_LIKE_SQL.search(text) and not TEMPORAL_QUERY.search(text):
            for before, part in zip([None, *parts], parts, strict=False):
                if not is_fixed(part) and not (is_text(before) and OPEN_PLACE.search(before.value)):
                    yield node.lineno


def test_no_sql_is_joined_by_hand():
    paths = [path.relative_to(ROOT).as_posix() for folder in SOURCES for path in (ROOT / folder).rglob("*.py")]
    assert all(any(path.startswith(exempt) for path in paths) for exempt in EXEMPT)
    trees = {path: ast.parse((ROOT / path).read_text()) for path in paths if not path.startswith(EXEMPT)}
    joined = joined_constants(trees.values())
    found = {f"{path}:{line}" for path, tree in trees.items() for line in offending_lines(tree, joined)}
    assert not found, "Use lumbung.core.sql at " + ", ".join(sorted(found))


@pytest.mark.parametrize(
    ("code", "refused"),
    [
        ('" AND ".join(conditions)', True),
        ('f"SELECT * FROM users WHERE {conditions}"', True),
        ('f"{USERS} AND {visible}"', True),
        ("f\"SELECT {', '.join(names)} FROM users\"", True),
        ('f"SELECT {COLUMNS} FROM users"', True),
        ('f"{name} = %({name})s"', True),
        ('"UPDATE users SET " + assignments', True),
        ('query += " AND status = %(status)s"', True),
        ('"SELECT {} FROM users".format(names)', True),
        ('"SELECT * FROM users WHERE %s" % condition', True),
        ("f\"SELECT * FROM users WHERE nickname = '{typed}'\"", True),
        ('f"{USERS} WHERE id = %(id)s AND {queries.IS_OPEN} LIMIT {size + 1}"', False),
        ('f"SELECT count(*) FROM ({kind.open_entities}) open"', False),
        ("f\"Missing: {', '.join(names)} and {more}\"", False),
    ],
)
def test_the_check_knows_joined_sql_from_fixed(code, refused):
    tree = ast.parse(f'COLUMNS = ", ".join(names)\ndef build(): {code}')
    assert any(offending_lines(tree, joined_constants([tree]))) is refused
