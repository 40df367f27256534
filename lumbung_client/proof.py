"""Checks offline that a holder's money is in a published total: `python -m lumbung_client.proof PROOF PUBLISHED`.

It follows docs/proof.md, shares no code with the server, and needs only the standard library.
"""

import json
import re
import sys
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

FILE_BYTES_MAX = 1_000_000


class ProofFailed(Exception):
    """The files do not show that the money is counted. The message says why."""


class Counted(NamedTuple):
    user_id: int
    amount: Decimal
    owed: Decimal
    snapshot_id: int
    as_of: datetime
    root: str

    def __str__(self) -> str:
        return (
            f"The proof holds: {self.amount:f} COIN of user {self.user_id} is in the total of {self.owed:f} COIN,\n"
            f"in snapshot {self.snapshot_id} of {self.as_of:%Y-%m-%d %H:%M:%S} UTC, whose root is {self.root}.\n"
            "Check that this is your id and all that you had then, and that other people see the same root."
        )


def verify(proof_file: bytes | str, published_file: bytes | str, *, user_id: int | None = None) -> Counted:
    """Raises `ProofFailed` unless the files agree. With `user_id`, the proof must be that holder's."""
    proof, published = _read(proof_file, "proof"), _read(published_file, "published file")
    if "root" in proof and "paths" in published:
        raise ProofFailed("The files are swapped. Give the proof first, and then the published file.")
    if "paths" not in proof:
        raise ProofFailed("The first file is not a proof. Save the reply of /v1/treasury/proof.")
    if "root" not in published:
        raise ProofFailed("The second file is not the published one. Save /transparency.json.")
    snapshot, theirs = ((_number(each, "snapshot_id"), _number(each, "as_of")) for each in (proof, published))
    if snapshot != theirs:
        raise ProofFailed(
            f"The proof is of {_describe(*snapshot)}, but the published file is of {_describe(*theirs)}. "
            f"Fetch both again, or use /transparency.json?snapshot_id={snapshot[0]}."
        )
    holder, root, owed = _number(proof, "user_id"), _hex(published, "root"), _units(published, "owed")
    if user_id not in (None, holder):
        raise ProofFailed(f"This is the proof of user {holder}, not of user {user_id}.")

    shares: dict[tuple[str, ...], int] = {}  # by the leaf's place in the tree
    for path in _objects(proof, "paths"):
        share = total = _units(path, "amount")
        node, place = _hash("leaf", *snapshot, holder, share, _hex(path, "salt")), []
        for sibling in _objects(path, "siblings"):
            side, other, other_total = sibling.get("side"), _hex(sibling, "hash"), _units(sibling, "sum")
            if side == "left":
                node = _hash("node", other, other_total, node, total)
            elif side == "right":
                node = _hash("node", node, total, other, other_total)
            else:
                raise ProofFailed('`side` must be "left" or "right".')
            total += other_total
            place.append(side)
        if node != root:
            raise ProofFailed("The proof does not lead to the published root, so it does not show the money counted.")
        if total != owed:
            raise ProofFailed(f"The tree adds up to {_coin(total):f} COIN, but {_coin(owed):f} is published as owed.")
        if tuple(place) in shares:
            raise ProofFailed("The proof counts one leaf twice.")
        shares[tuple(place)] = share
    if not shares:
        raise ProofFailed("The proof has no paths, so it shows nothing.")
    amount, found = _units(proof, "amount"), sum(shares.values())
    if amount != found:
        raise ProofFailed(f"The proof claims {_coin(amount):f} COIN, but its leaves hold {_coin(found):f}.")
    return Counted(holder, _coin(amount), _coin(owed), snapshot[0], datetime.fromtimestamp(snapshot[1], UTC), root)


def verify_files(proof: Path, published: Path, *, user_id: int | None = None) -> Counted:
    def start_of(path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                return file.read(FILE_BYTES_MAX + 1)
        except OSError as error:
            raise ProofFailed(f"{path} cannot be read: {error.strerror}.") from None

    return verify(start_of(proof), start_of(published), user_id=user_id)


def _hash(*words: object) -> str:
    return sha256(" ".join(map(str, ("lumbung-1", *words))).encode()).hexdigest()


def _read(content: bytes | str, what: str) -> dict[str, Any]:
    def unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):  # a reader could see one value while the other is checked
            raise ProofFailed(f"The {what} gives one field twice.")
        return dict(pairs)

    if len(content) > FILE_BYTES_MAX:
        raise ProofFailed(f"The {what} is far too large to be one.")
    try:
        fields = json.loads(content, object_pairs_hook=unambiguous)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ProofFailed(f"The {what} is not a JSON object. Save the reply whole, and not the web page.")
    if "message" in fields and "code" in fields:
        raise ProofFailed(f"The {what} holds the server's refusal instead: {fields['message']!a}")
    return fields


def _text(fields: dict[str, Any], name: str, pattern: str, meaning: str) -> str:
    if not isinstance(value := fields.get(name), str) or not re.fullmatch(pattern, value):
        raise ProofFailed(f"`{name}` must be {meaning}.")
    return value


def _hex(fields: dict[str, Any], name: str) -> str:
    return _text(fields, name, "[0-9a-f]{64}", "64 lower-case hex digits")


def _units(fields: dict[str, Any], name: str) -> int:
    amount = _text(fields, name, r"[0-9]{1,22}(\.[0-9]{1,8})?", 'an amount such as "12.5", and never negative')
    whole, _, fraction = amount.partition(".")
    return int(whole + fraction.ljust(8, "0"))


def _number(fields: dict[str, Any], name: str) -> int:
    if type(value := fields.get(name)) is not int or not 0 < value < (2**35 if name == "as_of" else 2**63):
        raise ProofFailed(f"`{name}` must be a whole number above zero, of a usual size.")
    return value


def _objects(fields: dict[str, Any], name: str) -> list[dict[str, Any]]:
    if not isinstance(value := fields.get(name), list) or not all(isinstance(each, dict) for each in value):
        raise ProofFailed(f"`{name}` must be a list of objects.")
    return value


def _coin(units: int) -> Decimal:
    return Decimal(f"{units // 10**8}.{units % 10**8:08}".rstrip("0"))


def _describe(snapshot_id: int, as_of: int) -> str:
    return f"snapshot {snapshot_id} ({datetime.fromtimestamp(as_of, UTC):%Y-%m-%d %H:%M:%S} UTC)"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Give two files: the proof, and the published file.")
    try:
        sys.stdout.write(f"{verify_files(Path(sys.argv[1]), Path(sys.argv[2]))}\n")
    except ProofFailed as failure:
        sys.exit(f"NOT PROVED. {failure}")
