"""A dishonest operator's trees, made here from docs/proof.md alone, against the verifier."""

import json
import re
import subprocess
import sys
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cli.main import app
from lumbung_client import proof as verifier
from lumbung_client.proof import ProofFailed, verify

SNAPSHOT = {"snapshot_id": 7, "as_of": 1_800_000_000}
SALT = "5a" * 32
HONEST = [(1, 50), (2, 30), (3, 30), (4, 10)]


def digest(text):
    return sha256(f"lumbung-1 {text}".encode()).hexdigest()


def leaf(user_id, coin):
    return digest(f"leaf 7 1800000000 {user_id} {coin * 10**8} {SALT}"), coin


def node(left, right):
    return digest(f"node {left[0]} {left[1] * 10**8} {right[0]} {right[1] * 10**8}"), left[1] + right[1]


def sibling(side, other):
    return {"side": side, "hash": other[0], "sum": str(other[1])}


def proof_of(user_id, coin, *siblings):
    path = {"amount": str(coin), "salt": SALT, "siblings": list(siblings)}
    return SNAPSHOT | {"user_id": user_id, "amount": str(coin), "paths": [path]}


def build(balances):
    """Four leaves. Returns each holder's proof, and the published file."""
    leaves = [leaf(*each) for each in balances]
    halves, sides = [node(*leaves[:2]), node(*leaves[2:])], ("right", "left")
    root = node(*halves)
    proofs = {
        user_id: proof_of(
            user_id, coin, sibling(sides[at % 2], leaves[at ^ 1]), sibling(sides[at // 2], halves[1 - at // 2])
        )
        for at, (user_id, coin) in enumerate(balances)
    }
    return proofs, SNAPSHOT | {"root": root[0], "owed": str(root[1])}


def failure(proof, published, **options):
    try:
        verify(json.dumps(proof), json.dumps(published), **options)
    except ProofFailed as error:
        return str(error)
    return None


def test_true_proofs_verify():
    proofs, published = build(HONEST)
    counted = [verify(json.dumps(proof), json.dumps(published)) for proof in proofs.values()]
    assert [(each.user_id, each.amount) for each in counted] == HONEST
    assert {each.owed for each in counted} == {120}


def test_a_changed_amount_fails():
    (true_proofs, _), (proofs, published) = build(HONEST), build([(1, 5), *HONEST[1:]])
    assert "claims 50 COIN, but its leaves hold 5" in failure(proofs[1] | {"amount": "50"}, published)
    assert "published root" in failure(true_proofs[1], published)


def test_a_lowered_total_fails_for_everyone():
    proofs, published = build(HONEST)
    for proof in proofs.values():
        assert "adds up to 120 COIN, but 119.99999999 is" in failure(proof, published | {"owed": "119.99999999"})


def test_a_holder_who_is_left_out_can_be_shown_nothing_that_passes():
    """Holder 3 has as much as holder 2, whose leaf would do for both if it named nobody."""
    (true_proofs, _), (proofs, published) = build(HONEST), build([(1, 50), (2, 30), (9, 0), (4, 10)])
    assert "published root" in failure(true_proofs[3], published)
    assert "published root" in failure(proofs[2] | {"user_id": 3}, published)
    assert "of user 2, not of user 3" in failure(proofs[2], published, user_id=3)
    assert "no paths" in failure(SNAPSHOT | {"user_id": 3, "amount": "0", "paths": []}, published)


def test_a_negative_leaf_fails_for_its_neighbour():
    proofs, published = build([(1, 50), (2, 30), (3, 30), (9, -25)])
    assert "never negative" in failure(proofs[3], published)


def test_one_leaf_cannot_be_counted_twice():
    proofs, published = build([(1, 25), *HONEST[1:]])
    (path,) = proofs[1]["paths"]
    twice = proofs[1] | {"amount": "50", "paths": [path, path | {"amount": "25.0"}]}
    assert "one leaf twice" in failure(twice, published)


def test_the_forgery_of_eprint_2018_1139_fails():
    """Two holders have 50 and 30. The total is said to be 50, and each is told that the other has the rest of it.

    Both ways then have the same two hashes and the same total, so a hash of only those would pass both.
    """
    big, small = leaf(1, 50), leaf(2, 30)
    told = [proof_of(1, 50, sibling("right", (small[0], 0))), proof_of(2, 30, sibling("left", (big[0], 20)))]
    for root in (node(big, (small[0], 0)), node((big[0], 20), small)):
        outcomes = [failure(proof, SNAPSHOT | {"root": root[0], "owed": "50"}) for proof in told]
        assert outcomes.count(None) == 1
        assert "published root" in "".join(filter(None, outcomes))


def test_an_old_tree_cannot_be_published_as_a_new_one():
    proofs, published = build(HONEST)
    for later in ({"snapshot_id": 8}, {"as_of": 1_800_086_400}):
        assert "published root" in failure(proofs[1] | later, published | later)


@pytest.mark.parametrize("amount", [50, "5e1", "+50", " 50", "50\n", "\uff150", "50.000000001", "NaN", "-0"])
def test_an_amount_has_one_reading(amount):
    proofs, published = build(HONEST)
    assert "`amount` must be" in failure(proofs[1] | {"amount": amount}, published)


def test_any_field_of_the_wrong_kind_is_a_clear_failure():
    proofs, published = build(HONEST)
    (path,) = proofs[1]["paths"]
    for fields in (proofs[1], published, path, path["siblings"][0]):
        for name, right in dict(fields).items():
            for wrong in (None, True, -1, 10**30, "x", [], [1], {}):
                fields[name] = wrong
                assert failure(proofs[1], published)
            fields[name] = right
    assert failure(proofs[1], published) is None


def test_the_command_reads_files_as_people_save_them_and_says_what_is_wrong(tmp_path):
    proofs, figures = build(HONEST)
    proof, published = json.dumps(proofs[1], indent=2), json.dumps(figures)

    def run(first, second, *options, encoding="utf-8"):
        for name, text in (("a", first), ("b", second)):
            (tmp_path / name).write_text(text, encoding)
        result = CliRunner().invoke(app, ["proof", "verify", str(tmp_path / "a"), str(tmp_path / "b"), *options])
        return result.exit_code, result.output

    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        code, said = run(proof, published, encoding=encoding)
        assert (code, "50 COIN of user 1 is in the total of 120 COIN" in said) == (0, True)
    next_day = json.dumps(figures | {"snapshot_id": 8, "as_of": 1_800_086_400})
    for message, *arguments in [
        ("swapped", published, proof),
        ("second file is not the published", proof, proof),
        ("first file is not a proof", published, published),
        ("7 (2027-01-15 08:00:00 UTC), but the published file is of snapshot 8 (2027-01-16", proof, next_day),
        ("not the web page", proof, "<!doctype html>"),
        ("not a JSON object", proof[:-9], published),
        ("not a JSON object", "[" * 100_000, published),
        ("too large", " " * 1_000_001, published),
        ("Sign in first", '{"code": 10002, "message": "Sign in first."}', published),
        ("one field twice", proof, '{"owed": "1", ' + published[1:]),
        ("not of user 2", proof, published, "--user-id", "2"),
    ]:
        code, said = run(*arguments)
        assert (code, message in said) == (1, True), said
    assert "cannot be read" in CliRunner().invoke(app, ["proof", "verify", "no-such-file", str(tmp_path)]).output


def test_the_manuals_example_holds_with_the_standard_library_alone(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "proof.md").read_text()
    proof, published = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    worked = re.findall(r"^(lumbung-1 (?:leaf|node) \w.*)\n +-> (\w+)$", manual, re.MULTILINE)
    assert [sha256(text.encode()).hexdigest() for text, _ in worked] == [hashed for _, hashed in worked]
    counted = verify(proof, published)
    assert (counted.amount, counted.root, len(worked)) == (Decimal("12.5"), worked[-1][1], 3)

    (tmp_path / "a").write_text(proof), (tmp_path / "b").write_text(published)
    command = [sys.executable, "-I", "-S", verifier.__file__, "a", "b"]
    assert "holds" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
