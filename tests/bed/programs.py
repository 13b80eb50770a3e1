"""Fetches Kubernetes' own binaries from conda-forge. It needs neither conda nor root."""

import asyncio
import os
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"
PREFIX = TOOLS / "kubernetes"
PACKAGES = ["kubernetes-server==1.34.3", "kubernetes-client==1.34.3", "etcd==3.4.16"]


def program(name):
    path = PREFIX / "bin" / name
    assert path.exists(), f"{path} is missing: run the tests through make"
    return path


async def fetch():
    import rattler

    gateway = rattler.Gateway(cache_dir=TOOLS / "cache")
    records = await rattler.solve(
        ["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, PREFIX, cache_dir=TOOLS / "cache", show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch())
    # rattler's threads can crash an interpreter that shuts down around them.
    os._exit(0)
