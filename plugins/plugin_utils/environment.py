# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A task's `environment`, which is kept off command lines because it may hold credentials."""

from __future__ import annotations

import shlex
from typing import Any

Environment = dict[str, str]

INDEX_VARIABLE = "SLIPWAY_WITHHELD"
_withheld: list[Environment] = []


def of_task(action: Any) -> Environment:
    values: dict[str, Any] = {}
    action._compute_environment_string(values)
    if INDEX_VARIABLE in values:
        return _withheld[int(values[INDEX_VARIABLE])]
    return {name: str(value) for name, value in values.items()}


def withhold(action: Any) -> Environment:
    """Removes the environment from the task, before Ansible starts and polls an async job.

    The task keeps only an index, with which a retry finds the environment again.
    """
    _withheld.append(of_task(action))
    action._task.environment = [{INDEX_VARIABLE: len(_withheld) - 1}]
    return _withheld[-1]


def exports(environment: Environment) -> str:
    return "".join(f"export {shlex.quote('='.join(pair))}\n" for pair in environment.items())
