"""What the workspace holds."""

import hashlib
import uuid
from collections import Counter, defaultdict

from .sdk import require

ACCOUNT, ZONE = "9f8e7d6c5b4a39281706f5e4d3c2b1a0", "lon06"
WORKSPACE = "0a1b2c3d-0000-4000-8000-0123456789ab"
CRN = f"crn:v1:bluemix:public:power-iaas:{ZONE}:a/{ACCOUNT}:{WORKSPACE}::"
TIME = "2025-06-25T14:44:07.000Z"
DATES = {"creationDate": TIME, "lastUpdateDate": TIME}


class Records:
    def __init__(self, operations):
        self.operations, self.kinds, self.made = operations, defaultdict(dict), Counter()
        # IBM is reported to refuse an instance's name twice. A client must bear with both ways.
        self.names_are_unique = False

    def new_id(self, kind, name):
        """The same from one test to the next, whatever the order of the requests."""
        taken = [it.get("name") or it.get("serverName") for it in self.kinds[kind].values()]
        require(not (self.names_are_unique and name in taken), f"{name} already exists")
        self.made[kind, name] += 1
        seed = f"{kind} {name} {self.made[kind, name]}"
        return str(uuid.UUID(bytes=hashlib.sha256(seed.encode()).digest()[:16]))

    def all(self, kind):
        return list(self.kinds[kind].values())

    def get(self, kind, id):
        require(id in self.kinds[kind], f"{kind} does not exist. ID: {id}", 404)
        return self.kinds[kind][id]

    def require_idle(self, id):
        is_busy = any(id in it.target for it in self.operations.running())
        require(not is_busy, f"another operation is in progress on {id}", 409)
