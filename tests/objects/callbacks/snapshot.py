"""After each task, appends its result and the objects at SNAPSHOT_PATHS to SNAPSHOT_FILE."""

import json
import os
from pathlib import Path

import urllib3
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "snapshot"

    def __init__(self):
        super().__init__()
        self.server = urllib3.connection_from_url(
            os.environ["SNAPSHOT_SERVER"],
            ca_certs=os.environ["SNAPSHOT_AUTHORITY"],
            headers={"Authorization": f"Bearer {os.environ['SNAPSHOT_TOKEN']}"},
        )

    def v2_runner_on_ok(self, result):
        self._record(result)

    def v2_runner_on_skipped(self, result):
        self._record(result, skipped=True)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record(result, failed=True)

    def _record(self, result, failed=False, skipped=False):
        replies = {
            it: self.server.request("GET", it) for it in os.environ["SNAPSHOT_PATHS"].split()
        }
        found = {path: it.json()["items"] for path, it in replies.items() if it.status != 404}
        with Path(os.environ["SNAPSHOT_FILE"]).open("a") as record:
            print(
                json.dumps(
                    [{**result.result, "failed": failed, "skipped": skipped}, found], default=str
                ),
                file=record,
            )
