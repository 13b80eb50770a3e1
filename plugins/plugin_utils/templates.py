# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Renders the templates that an option names. The binary parses the text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean

from . import core_versions

FLAGS = {"trim_blocks": True, "lstrip_blocks": False}
MARKERS = (
    "variable_start_string",
    "variable_end_string",
    "block_start_string",
    "block_end_string",
    "newline_sequence",
)


def render(action: Any, given: Any, task_vars: dict[str, Any]) -> list[dict[str, Any]]:
    templates = given if isinstance(given, list) else [given]
    return [_render_one(action, _settings(it), task_vars) for it in templates]


def _settings(template: Any) -> dict[str, Any]:
    settings = {"path": template} if isinstance(template, str) else template
    if not isinstance(settings, dict) or not isinstance(settings.get("path"), str):
        raise AnsibleActionFail("template: give a path, a dictionary with path, or a list of them.")
    if unknown := sorted(settings.keys() - {"path", *FLAGS, *MARKERS}):
        known = ", ".join([*FLAGS, *MARKERS])
        raise AnsibleActionFail(f"template: {unknown[0]} is not one of path, {known}.")
    return settings


def _render_one(action: Any, settings: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
    overrides: dict[str, Any] = {it: str(settings[it]) for it in MARKERS if settings.get(it)}
    overrides |= {it: boolean(settings.get(it, default)) for it, default in FLAGS.items()}
    # In single quotes, YAML leaves `\n` as two characters.
    newline = overrides.get("newline_sequence", "\n")
    overrides["newline_sequence"] = newline.replace("\\r", "\r").replace("\\n", "\n")

    path = Path(action._find_needle("templates", settings["path"]))
    contents, _ = action._loader._get_file_contents(str(path))
    # An include is looked for beside the template, and wherever the template itself could be.
    roots = [*task_vars.get("ansible_search_path", []), action._loader.get_basedir()]
    folders = [path.parent, *(Path(root, name) for root in roots for name in ("templates", ""))]
    templar = action._templar.copy_with_new_env(
        searchpath=list(map(str, folders)), available_variables=task_vars
    )
    rendered = core_versions.render(templar, contents.decode("utf-8-sig"), overrides)
    return {"path": settings["path"], "rendered": rendered}
