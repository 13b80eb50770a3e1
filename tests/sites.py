import contextlib
import functools
import json
import re
import time

from .bed.certificates import Authority
from .bed.processes import clean_environment, looks, until
from .binaries import Run

GENERATED = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{8,}\b|\b10\.96\.\d+\.\d+"


class ModuleRunner:
    """The base of one test's part of a server, which is cleared at the end of a `with`.

    A subclass gives `folder`, the `connection` variables, its `secrets`, the server's `authority`,
    the log of `requests`, and the `contents` of its part.
    """

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.clear()

    def start(self, module, check=False, environment=None, clock_speed=1, **args):
        """With `clock_speed`, the module's waits and time-outs pass that many times faster."""
        args |= {"_ansible_check_mode": check, "_ansible_diff": True}
        connection = self.connection if environment is None else environment
        own = clean_environment(self.folder) | {"SLIPWAY_CLOCK_SPEED": str(clock_speed)}
        return Run(module, args, own | connection, self.folder)

    def run(self, module, **args):
        return self.start(module, **args).succeeds()

    def refuses(self, module, *saying, **args):
        """Asserts that the module refuses, in check mode too, and sends no write."""
        with self.requests() as so_far:
            predicted = self.start(module, check=True, **args).fails(*saying)
            assert self.start(module, **args).fails(*saying) == predicted
            assert [request for request in so_far() if request.is_write] == []

    def objects_to(self, module, *saying, **args):
        """As `refuses`, for an obstacle that an earlier task could remove: check mode warns."""
        with self.requests() as so_far:
            refusal = self.start(module, **args).fails(*saying)["msg"]
            warnings = self.run(module, check=True, **args)["warnings"]
            assert [line for line in refusal.splitlines() if line not in " ".join(warnings)] == []
            assert [request for request in so_far() if request.is_write] == []

    @staticmethod
    def anonymous(text):
        """Without the ids, hashes and addresses that differ from one site to the next."""
        return re.sub(GENERATED, "*", text)

    def state(self):
        return sorted(self.anonymous(json.dumps(it, sort_keys=True)) for it in self.contents())

    def settled_state(self):
        """The state once the server's own controllers have done."""
        states = [None, self.state()]
        while states[-1] != states[-2]:
            time.sleep(1)
            states.append(self.state())
        return states[-1]

    def await_state(self, wanted):
        for state in looks(self.state, seconds=20):
            if state == wanted:
                break
        assert state == wanted


class StandInSite(ModuleRunner):
    """A site with a stand-in to itself."""

    def __init__(self, server, folder):
        self.server, self.operations, self.folder = server, server.operations, folder

    @staticmethod
    def sketch(call):
        return call.name

    @functools.cached_property
    def authority(self):
        return Authority(self.folder)

    def clear(self):
        self.server.stop()

    @contextlib.contextmanager
    def requests(self):
        start = len(self.server.calls)
        yield lambda: self.server.calls[start:]

    def settled_state(self):
        self.finish()
        return self.state()

    def finish(self):
        self.operations.are_paused = False
        until(
            lambda: self.contents() is not None and not self.operations.running(),
            "the operations to end",
        )

    def writes(self, module, **args):
        """Returns a sketch of each write, having seen that a second run sends none."""
        with self.requests() as so_far:
            changed = self.run(module, **args)["changed"]
            sent = [self.sketch(call) for call in so_far() if call.is_write]
            assert changed == bool(sent)
            assert not self.run(module, **args)["changed"]
            assert sum(call.is_write for call in so_far()) == len(sent)
        return sent

    def start_waiting(self, module, **args):
        """Returns once the module has read the same thing a few times."""
        with self.requests() as so_far:
            run = self.start(module, **args)

            def has_polled():
                paths = [call.path for call in so_far()]
                return any(paths.count(path) > 3 for path in paths)

            until(lambda: not run.is_running or has_polled(), "the module to wait")
        assert run.is_running, run.result()
        return run
