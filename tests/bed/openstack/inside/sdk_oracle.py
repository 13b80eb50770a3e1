"""Says where openstacksdk ends up: a line of JSON for each that it reads.

A question has a `folder`, an `environment` and the `options`. The answer has the `labels` of the
template `marker`, or an `error`.
"""

import importlib
import json
import os
import sys

import openstack
from openstack.config import loader


def stay_on_loopback(event, args):
    """A vendor's profile holds real addresses."""
    if event == "socket.getaddrinfo" and args[0] not in ("127.0.0.1", "localhost"):
        sys.exit(f"a form leads to {args[0]}")


def answer(folder, environment, options):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    # It settles where to look for files as it is imported.
    importlib.reload(loader)
    # openstack.cloud spreads a dictionary into arguments in the same way.
    arguments = options["cloud"] if isinstance(options.get("cloud"), dict) else options
    try:
        with openstack.connect(**arguments) as connection:
            return {"labels": connection.get_cluster_template("marker")["labels"]}
    except Exception as error:
        return {"error": repr(error)}


sys.addaudithook(stay_on_loopback)
for line in sys.stdin:
    print(json.dumps(answer(**json.loads(line))), flush=True)
