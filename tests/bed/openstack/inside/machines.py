"""What the drivers have really built, kept in files for Nova's stand-in and the tests to read."""

import itertools
import json
import time
import uuid
from pathlib import Path

from serving import knob

# How long any change takes to roll out.
ROLLOUT_SECONDS = 0.15
CLOCK = {"now": 0}
ADDRESSES = (f"10.0.{n // 250}.{n % 250 + 1}" for n in itertools.count())


def publish(folder, name, value):
    """`None` deletes the file."""
    path = Path(folder, f"{name}.json")
    path.parent.mkdir(exist_ok=True)
    if value is None:
        return path.unlink(missing_ok=True)
    path.with_suffix(".new").write_text(json.dumps(value))
    return path.with_suffix(".new").replace(path)


def new_server(name):
    addresses = {"private": [{"addr": next(ADDRESSES)}]}
    return {"id": str(uuid.uuid4()), "name": name, "addresses": addresses}


def advance():
    """Time stands still between these calls, so that a cluster's health agrees with its status."""
    if not knob("held"):
        CLOCK["now"] = time.monotonic()


def has_rolled_out(since):
    return CLOCK["now"] > since + ROLLOUT_SECONDS


def fail_if_told(verb):
    if verb in knob("endings"):
        raise RuntimeError("no valid host was found")
