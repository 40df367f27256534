"""The one list of what the worker serves: the workflows, schedules and activities that each feature defines."""

from importlib import import_module

from temporalio import workflow

from activities.base import Activities

# Each names a module in `workflows/` and one in `activities/`.
FEATURES = [
    "attachment",
    "delivery",
    "dramas",
    "held",
    "loyalty",
    "migrate1to2",
    "notices",
    "payments",
    "proof",
    "reports",
    "savings",
    "sweep",
    "treasury",
    "upgrade",
    "vaults",
]


def _classes(package: str) -> list[type]:
    modules = [import_module(f"{package}.{feature}") for feature in FEATURES]
    found = (each for module in modules for each in vars(module).values() if isinstance(each, type))
    return list(dict.fromkeys(found))


WORKFLOWS = {
    definition.name: each
    for each in _classes("workflows")
    if (definition := workflow._Definition.from_class(each)) and definition.name
}
ACTIVITIES = [each for each in _classes("activities") if Activities in each.__mro__[1:]]
