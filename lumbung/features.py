import importlib
import pkgutil

import lumbung


def load_every_feature() -> None:
    """Settings and approval actions register as their modules load, and staff must be able to reach them all."""
    for module in pkgutil.walk_packages(lumbung.__path__, "lumbung."):
        importlib.import_module(module.name)
