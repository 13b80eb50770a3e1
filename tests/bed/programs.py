"""Fetches programs from conda-forge, and finds them. It needs neither conda nor root."""

import asyncio
import os
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"


def program(name, environment="kubernetes"):
    path = TOOLS / environment / "bin" / name
    assert path.exists(), f"{path} is missing: run the tests through make"
    return path


async def fetch(requirements, prefix):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        requirements.read_text().split(),
        gateway=rattler.Gateway(cache_dir=TOOLS / "cache"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=TOOLS / "cache", show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(*(Path(word).absolute() for word in sys.argv[1:])))
    # rattler's threads can crash an interpreter that shuts down around them.
    os._exit(0)
