"""Install conda-forge packages: `python -m devstack.installer PREFIX SPEC...`.

A process of its own, so that its umask, event loop and threads never touch the caller's.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rattler import Gateway, VirtualPackage, install, solve


async def install_packages(prefix: Path, specs: list[str]) -> None:
    prefix.mkdir()
    with TemporaryDirectory(dir=prefix, prefix="downloads-") as downloads:
        sys.stderr.write("  choosing versions\n")
        records = await solve(
            ["conda-forge"],
            specs,
            gateway=Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        sys.stderr.write(f"  downloading {len(records)} packages, {megabytes:.0f} MB\n")
        await install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(install_packages(Path(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # rattler's errors share no base class
        sys.exit(f"  {error}")
