"""A cluster behind a credential plugin and a relay, which count sign-ins and connections."""

import datetime
import json

from ..bed.relay import Relay
from ..trust.forms import Setup

# Like `aws`, it takes its identity from a variable, or else from a file in the home folder.
PLUGIN = """#!/bin/sh -e
echo >> '{log}'
sleep "${{SIGN_IN_SECONDS:-0}}"
profile=${{1:-${{AWS_PROFILE:-$(cat "$HOME/.aws/config" 2> /dev/null || echo operator)}}}}
cat '{folder}'/"$profile.json"
"""


class DistantCluster(Setup):
    def __init__(self, k8s):
        super().__init__(k8s)
        self.relay = self.enter_context(Relay(self.port))
        self.cluster["server"] = self.relay.url
        self.log = self.file("sign-ins", "")
        self.plugin({})
        self.file("plugin", PLUGIN.format(log=self.log, folder=self.path.parent), 0o700)
        for user in ("operator", "tenant"):
            self.issue(user, token=k8s.cluster.tokens[user])
        self.save()

    def issue(self, profile, seconds=900, **status):
        """Sets what the plugin prints for a profile."""
        expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds)
        status["expirationTimestamp"] = expiry.isoformat()
        self.file(f"{profile}.json", json.dumps({"kind": "ExecCredential", "status": status}))

    def save(self):
        self.path.write_bytes(self.encode())

    @property
    def counts(self):
        return {"sign_ins": len(self.log.read_text()), "connections": self.relay.connections}

    def start(self, play, module, **args):
        return self.k8s.start(module, environment=self.environment, **args, **play.args)

    def who_am_i(self, play, **args):
        """By the server's word. The account is refused a list, and the refusal names it."""
        result = self.start(play, "pvc_info", **args).result()
        return (
            result["msg"].partition('User "')[2].partition('"')[0] if "msg" in result else "admin"
        )


def counts(sign_ins, connections):
    return {"sign_ins": sign_ins, "connections": connections}
