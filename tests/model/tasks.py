"""A task's arguments, beside what they ask for in the oracle's terms."""

from typing import NamedTuple

from .history import Key
from .outside import SIZE


class Ask(NamedTuple):
    """What a task asks of one volume, one claim, or such a pair."""

    volume: str | None
    claim: Key | None
    is_absent: bool = False
    policy: str | None = None
    rebind: bool = False
    force: bool = False
    # With a path the task may create the volume.
    path: str | None = None

    @property
    def state(self):
        return "absent" if self.is_absent else "present"


class Task(NamedTuple):
    module: str
    asks: list[Ask]
    wait: bool = True
    check: bool = False

    @property
    def claim_asks(self):
        return [] if self.module == "persistent_volume" else self.asks

    @property
    def volume_asks(self):
        return [] if self.module == "pvc" else self.asks

    @property
    def args(self):
        spell = {"pvc": pvc, "persistent_volume": volume, "static_volumes": pairs}[self.module]
        return spell(*self.asks) | {"wait": self.wait, "wait_timeout": 1}

    def __str__(self):
        return f"{self.module}{' --check' if self.check else ''} {self.args}"


def given(**options):
    return {name: value for name, value in options.items() if value}


def pvc(ask):
    new = {} if ask.is_absent else {"size": SIZE, "storage_class": ""}
    chosen = given(volume_name=ask.volume, reclaim_policy=ask.policy, force=ask.force)
    return ask.claim._asdict() | {"state": ask.state} | new | chosen


def volume(ask):
    new = {"size": SIZE, "host_path": {"path": ask.path}} if ask.path else {}
    claim = ask.claim and ask.claim._asdict()
    chosen = given(claim=claim, reclaim_policy=ask.policy, rebind=ask.rebind)
    return {"name": ask.volume, "state": ask.state} | new | chosen


def pairs(*asks):
    """The first entry's namespace is the task's, and a lone entry's state and policy are too."""
    args = {"namespace": asks[0].claim.namespace, "volumes": {}}
    for ask in asks:
        entry = volume(ask)
        if ask.claim.namespace == args["namespace"]:
            del entry["claim"]["namespace"]
        args["volumes"][entry.pop("name")] = entry
    if len(asks) == 1:
        args["state"] = entry.pop("state")
        args["defaults"] = given(reclaim_policy=entry.pop("reclaim_policy", None))
    return args
