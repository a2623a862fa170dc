"""Installs PostgreSQL and Valkey from conda-forge into the folder named on the command line."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve

PACKAGES = ["postgresql 18.*", "valkey-server 9.*"]


async def download(prefix: Path) -> None:
    cache = prefix.parent / "downloads"
    records = await solve(
        ["conda-forge"], PACKAGES, gateway=Gateway(cache / "index"), virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, cache_dir=cache / "packages", show_progress=True)


if __name__ == "__main__":
    try:
        asyncio.run(download(Path(sys.argv[1])))
    except Exception as error:  # rattler's errors share no base class
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # rattler sometimes crashes during a normal interpreter exit.
