"""Appends each task's result, or each of a loop's, to the file in RESULTS_FILE."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def v2_runner_on_ok(self, result):
        self._record(result, failed=False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record(result, failed=True)

    def _record(self, result, failed):
        whole = result.result if hasattr(result, "result") else result._result
        with Path(os.environ["RESULTS_FILE"]).open("a") as record:
            for part in whole.get("results", [whole]):
                print(json.dumps({**part, "failed": failed}, default=str), file=record)
