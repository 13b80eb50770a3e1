"""Runs a job as AWX does: its own injector writes the credential, and ansible-runner runs the play.

It needs the `ecosystem` environment. It reads the job on standard input, and prints each event.
"""

import json
import sys
from pathlib import Path

import ansible_runner
from awx_plugins.credentials import injectors
from awx_plugins.interfaces._temporary_private_api import ManagedCredentialType
from awx_plugins.interfaces._temporary_private_credential_api import Credential
from awx_plugins.interfaces._temporary_private_inject_api import inject_credential


def run(folder, credential_type, inputs, **job):
    (Path(folder) / "env").mkdir(exist_ok=True)
    variables = {}
    credential = Credential(inputs=inputs)
    if isinstance(credential_type, str):
        getattr(injectors, credential_type)(credential, variables, folder)
    else:
        del credential_type["description"]
        custom = ManagedCredentialType(namespace="custom", **credential_type)
        inject_credential(custom, credential, variables, {}, [], folder)
    # In AWX the folder is mounted at /runner.
    variables = {name: value.replace("/runner", folder, 1) for name, value in variables.items()}
    return ansible_runner.run(
        private_data_dir=folder,
        envvars=variables,
        event_handler=lambda event: print(json.dumps(event), flush=True),
        suppress_env_files=True,
        quiet=True,
        **job,
    )


if __name__ == "__main__":
    sys.exit(run(**json.load(sys.stdin)).rc)
