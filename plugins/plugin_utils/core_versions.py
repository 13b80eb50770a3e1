# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Code that differs before and after ansible-core 2.19, which rebuilt templating."""

from __future__ import annotations

import json
from typing import Any

from ansible.release import __version__

if tuple(map(int, __version__.split(".")[:2])) >= (2, 19):
    from ansible.module_utils.common.json import Direction, get_module_encoder
    from ansible.template import trust_as_template

    # Looked up once, before Ansible forks for each task, because the lookup imports modules.
    ENCODER = get_module_encoder("legacy", Direction.CONTROLLER_TO_MODULE)

    def to_json(args: dict[str, Any]) -> str:
        return json.dumps(args, cls=ENCODER)

    def untrusted(result: dict[str, Any]) -> dict[str, Any]:
        return result

    def render(templar: Any, text: str, overrides: dict[str, Any]) -> Any:
        trusted = trust_as_template(text)
        return templar.template(trusted, escape_backslashes=False, overrides=overrides)

else:
    from ansible.parsing.ajson import AnsibleJSONEncoder
    from ansible.utils.unsafe_proxy import wrap_var

    def to_json(args: dict[str, Any]) -> str:
        return json.dumps(args, cls=AnsibleJSONEncoder, vault_to_text=True)

    def untrusted(result: dict[str, Any]) -> dict[str, Any]:
        """Prevents Ansible from evaluating text from a cluster as a template."""
        return dict(wrap_var(result))

    def render(templar: Any, text: str, overrides: dict[str, Any]) -> Any:
        return templar.do_template(text, escape_backslashes=False, overrides=overrides)
