"""Work that an API accepts at once and carries out later."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Operation:
    name: str
    kind: str
    target: str
    effect: Callable[[], object]
    # Called in place of the effect, with the message.
    on_failure: Callable[[str], object]
    failure: str | None
    ends: float
    is_done: bool = False


class Operations:
    """Nothing takes effect before its operation is done, which is the hardest case for a client."""

    def __init__(self):
        self.all, self.numbers = {}, itertools.count(1)
        self.seconds, self.are_paused = 0.1, False
        # The message with which the next operation of a kind is to fail.
        self.failures = {}

    def start(self, kind, target, effect, on_failure=lambda message: None):
        name, failure = f"operation-{next(self.numbers)}", self.failures.pop(kind, None)
        ends = time.monotonic() + self.seconds
        self.all[name] = Operation(name, kind, target, effect, on_failure, failure, ends)
        return self.all[name]

    def running(self):
        return [operation for operation in self.all.values() if not operation.is_done]

    def advance(self):
        for operation in [] if self.are_paused else self.running():
            if operation.ends <= time.monotonic():
                operation.is_done = True
                if operation.failure:
                    operation.on_failure(operation.failure)
                else:
                    operation.effect()
