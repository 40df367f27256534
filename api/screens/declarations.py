"""Reading what a model's fields declare: their bare types, and their meanings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from lumbung.core.meanings import Meaning, Signed


@dataclass(frozen=True)
class Declared:
    types: tuple[Any, ...]  # the members of a union, None aside
    marks: tuple[object, ...] = ()
    nullable: bool = False

    @property
    def bare(self) -> Any:
        return self.types[-1]

    def is_a(self, *kinds: type) -> bool:
        origin = get_origin(self.bare) or self.bare
        return isinstance(origin, type) and issubclass(origin, kinds)

    @property
    def item(self) -> "Declared | None":
        """What a list holds, or a mapping's values."""
        if not get_args(self.bare) or not self.is_a(Iterable):
            return None
        return declared(get_args(self.bare)[1 if self.is_a(Mapping) else 0])

    @property
    def leaf(self) -> "Declared":
        return self.item.leaf if self.item else self

    @property
    def meaning(self) -> Meaning | None:
        """The outermost mark wins, so a type may refine the one that it is made from."""
        return next((mark for mark in reversed(self.leaf.marks) if isinstance(mark, Meaning)), None)

    @property
    def is_signed(self) -> bool:
        return Signed() in self.leaf.marks


def declared(annotation: Any) -> Declared:
    if get_origin(annotation) is Annotated:
        inner, *marks = get_args(annotation)
        return _marked(declared(inner), marks)
    if get_origin(annotation) in (Union, UnionType):
        members = [declared(each) for each in get_args(annotation) if each is not NoneType]
        types = tuple(each for member in members for each in member.types)
        return Declared(types, members[-1].marks, NoneType in get_args(annotation))
    return Declared((annotation,))


@cache
def declarations(model: type[BaseModel]) -> dict[str, Declared]:
    stored = {name: _marked(declared(field.annotation), field.metadata) for name, field in model.model_fields.items()}
    return stored | {name: declared(field.return_type) for name, field in model.model_computed_fields.items()}


def every_field(models: Iterable[Any]) -> Iterator[tuple[type[BaseModel], str, Declared]]:
    """Of these models, and of all that they hold."""
    waiting, seen = list(models), set()
    for model in waiting:
        if isinstance(model, type) and issubclass(model, BaseModel) and model not in seen:
            seen.add(model)
            for name, each in declarations(model).items():
                yield model, name, each
                waiting += each.leaf.types


def _marked(inner: Declared, marks: Iterable[object]) -> Declared:
    return replace(inner, marks=(*inner.marks, *marks))
