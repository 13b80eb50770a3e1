# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refuses a task that was moved from kubernetes.core without its module_defaults.

It would otherwise lose its kubeconfig, and write to the cluster in ~/.kube/config.
"""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail


def check(task: Any, module: str, args: dict[str, Any]) -> None:
    if not module.startswith("k8s"):
        return
    defaults = {name: it for layer in task.module_defaults or [] for name, it in layer.items()}
    for theirs, given in defaults.items():
        # Ansible has expanded each name, so `group/k8s` is `group/ansible.builtin.k8s`.
        if theirs.startswith("group/") and theirs.endswith(".k8s"):
            ours = "group/slipway.infra.k8s"
        elif theirs.endswith(f".{module}"):
            ours = f"slipway.infra.{module}"
        else:
            continue
        lost = sorted(options_in(given) - options_in(defaults.get(ours)) - args.keys())
        if lost:
            raise AnsibleActionFail(
                f"module_defaults sets {', '.join(lost)} for {theirs}, which does not apply to "
                f"this task. Set the same for {ours}."
            )


def options_in(defaults: Any) -> set[str]:
    """A template that yields the whole dictionary is not rendered here."""
    return set(defaults) if isinstance(defaults, dict) else set()
