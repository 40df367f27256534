"""Reading the TOML file that `--mapping` names."""

import json
import tomllib
from decimal import Decimal
from pathlib import Path

from pydantic import ValidationError

from lumbung.core.records import describe_invalid
from migrate1to2.errors import InvalidMapping
from migrate1to2.mapping.schemas import SourceMapping
from migrate1to2.mapping.selects import THOUSANDS_OR_DECIMALS

FILE_BYTES_MAX = 1_000_000


def read_mapping(path: Path) -> SourceMapping:
    try:
        with path.open("rb") as file:
            content = file.read(FILE_BYTES_MAX + 1)
        if len(content) > FILE_BYTES_MAX:
            raise ValueError(f"it is over {FILE_BYTES_MAX} bytes")
        # PowerShell's `>` writes UTF-16, and Notepad a byte order mark.
        given = tomllib.loads(content.decode(json.detect_encoding(content)), parse_float=Decimal)
        if THOUSANDS_OR_DECIMALS.fullmatch(rate := str(given.get("coin_idr"))):
            raise ValueError(f"coin_idr: {rate} can be read in two ways. Write {rate.replace('.', '')} or {rate}0")
        return SourceMapping.model_validate(given)
    except OSError as error:
        cause = str(error.strerror)
    except ValidationError as error:
        cause = describe_invalid(error)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = f"it is not TOML: {error}"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text"
    except ValueError as error:
        cause = str(error)
    raise InvalidMapping(f"The mapping {path} cannot be used: {cause}")
