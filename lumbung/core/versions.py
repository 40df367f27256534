"""An edit names the version that it read, so that it cannot undo a change that its author has not seen.

A version is a digest of the values that the edit can set. So it needs no column, no writer can forget to raise it, and
a view or a payment that touches the same row does not get in an editor's way. What keeps a numbered history anyway
(settings, products, level rules) gives that number instead.
"""

import hashlib
import json
from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, Field, computed_field

from lumbung.core.errors import VersionConflict
from lumbung.core.records import Input, Record

# Exact in a JavaScript number.
_DIGEST_BYTES = 6
ABSENT = 0  # the version of what does not exist yet


class Edit(Input):
    """A request that changes a record's fields of the same names."""

    also_sets: ClassVar[tuple[str, ...]] = ()

    version: Annotated[int, Field(strict=True, ge=0, lt=2**53)] | None = Field(
        None,
        description="The version that was read. Without it, the edit is made whatever has changed since.",
        exclude_if=lambda version: version is None,
    )

    def require_current(self, record: BaseModel | None) -> None:
        """The caller has locked the record. None is one that does not exist."""
        if self.version not in (None, ABSENT if record is None else _version_of(record, type(self))):
            raise VersionConflict


class Versioned(Record):
    """A reply from which an edit starts."""

    edit_type: ClassVar[type[Edit]]

    @computed_field(description="Send it with an edit. It says only whether two readings are the same.")  # type: ignore[prop-decorator]
    @property
    def version(self) -> int:
        return _version_of(self, self.edit_type)

    @classmethod
    def of(cls, record: BaseModel) -> Self:
        return cls.model_validate(dict(record))


def _version_of(record: BaseModel, edit_type: type[Edit]) -> int:
    values = record.model_dump(mode="json", include={*edit_type.model_fields, *edit_type.also_sets} - {"version"})
    digest = hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=_DIGEST_BYTES).digest()
    return int.from_bytes(digest) + 1
