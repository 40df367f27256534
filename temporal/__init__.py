"""Configuration of the Temporal server."""

import json
import tomllib
from importlib.resources import files


def dev_server_options() -> list[str]:
    """The settings of embedded.toml, as options of `temporal server start-dev`."""
    settings = tomllib.loads(files(__name__).joinpath("embedded.toml").read_text(encoding="utf-8"))
    pragmas = [f"--sqlite-pragma={name}={value}" for name, value in settings["sqlite"].items()]
    values = [f"--dynamic-config-value={name}={json.dumps(value)}" for name, value in settings["dynamic"].items()]
    return pragmas + values
