from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Case:
    """One task for a module or a role, and the state that it starts from."""

    title: str
    # One of the SITES in conftest.
    site: str
    name: str
    args: Callable[[object], dict] | dict
    prepare: Callable[[object], object] = lambda site: None
    changes: bool = True
    # A change that is made on the disk alone sends no write.
    writes: bool | None = None
    is_role: bool = False
    # Steps on different objects overlap, so their order in the diff is not foreseen.
    is_side_by_side: bool = False

    @property
    def is_on_kubernetes(self):
        return self.site in ("k8s", "data", "nfs", "snapshots", "objects", "openshift")

    def prepared(self, site):
        """Sets the site up, and returns the task's arguments."""
        self.prepare(site)
        return self.args(site) if callable(self.args) else self.args

    def __str__(self):
        return f"{self.name}-{self.title}"
