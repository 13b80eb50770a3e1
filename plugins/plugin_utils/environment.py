# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A task's `environment`, which may hold credentials, and so stays off command lines."""

from __future__ import annotations

import shlex
from typing import Any

Environment = dict[str, str]

TICKET = "SLIPWAY_WITHHELD"
_withheld: list[Environment] = []


def of_task(action: Any) -> Environment:
    values: dict[str, Any] = {}
    action._compute_environment_string(values)
    if TICKET in values:
        return _withheld[int(values[TICKET])]
    return {name: str(value) for name, value in values.items()}


def withhold(action: Any) -> Environment:
    """Takes it from the task, before Ansible starts and polls a job. A retry redeems the ticket."""
    _withheld.append(of_task(action))
    action._task.environment = [{TICKET: len(_withheld) - 1}]
    return _withheld[-1]


def exports(environment: Environment) -> str:
    return "".join(f"export {shlex.quote('='.join(pair))}\n" for pair in environment.items())
