"""Random sequences of tasks and outside events lose no data, and get true results.

`--model-steps` sets the number of steps in all. A seed fixes the choices, but they depend on the
cluster's state, so a sequence may take another turn when a controller is slower.
"""

import math
from random import Random

import pytest

from .generator import Event, Generator
from .history import CLAIMS, PODS, VOLUMES
from .outside import Outside
from .runner import run_task
from .safety import Wishes, harmful_writes, lost_files, missing_protection
from .site import ModelSite
from .truth import untruths

STEPS_IN_A_SEQUENCE = 40


def pytest_generate_tests(metafunc):
    sequences = math.ceil(metafunc.config.getoption("--model-steps") / STEPS_IN_A_SEQUENCE)
    metafunc.parametrize("seed", range(sequences), ids=lambda seed: f"seed{seed:03}")


def test_no_sequence_loses_data_or_misreports(cluster, tmp_path, seed):
    random, wishes, story, faults = Random(seed), Wishes(), [], []
    with ModelSite(cluster, tmp_path) as site:
        history, outside = site.history, Outside(site, wishes)
        generator = Generator(random, site, outside)

        def tell(line):
            line = line.replace(site.other_namespace, "other").replace(site.namespace, "home")
            story.append(line.replace(f"{site.disks}/", ""))
            # pytest shows this with any failure, even one of the test's own.
            print(story[-1])

        tell(f"Seed {seed}")
        for number in range(1, STEPS_IN_A_SEQUENCE + 1):
            step, found = generator.next_step(), []
            if isinstance(step, Event):
                tell(f"{number}. {step}")
                step()
            else:
                task, interruption = step
                tell(f"{number}. {task}")
                trace = run_task(site, outside, task, interruption)
                if trace.was_interrupted:
                    tell(f"    {interruption.moment}: {interruption.event or 'killed'}")
                tell(f"    {outcome(trace)}")
                wishes.note_task(trace, history)
                for rule in (harmful_writes, missing_protection, untruths):
                    found += rule(trace, history)
            # Now and then the next task meets a controller that is still at work.
            if generator.chance(0.9) or number == STEPS_IN_A_SEQUENCE:
                outside.let_controllers_act()
            tell(f"    now {sketch(history.latest())}")
            for fault in [*found, *lost_files(site, wishes)]:
                tell(f"    FAULT {fault}")
                faults.append(f"Seed {seed}, step {number}: {story[-1].strip()}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def outcome(trace):
    writes = [f"{method} {path.split('/')[-1]} {status}" for method, path, status in trace.sent]
    result = trace.result or {"msg": "no result"}
    said = {key: result[key] for key in ("failed", "changed", "msg") if key in result}
    return f"wrote {writes}, said {said}"


def sketch(now):
    def words(it):
        facts = [it.key, it.phase, it.policy, it.claim, it.volume_name, *it.mounts]
        return " ".join(map(str, filter(None, [*facts, it.is_terminating and "Terminating"])))

    return " | ".join(", ".join(map(words, now.all(kind))) for kind in (VOLUMES, CLAIMS, PODS))
