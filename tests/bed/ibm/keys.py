from .records import TIME
from .sdk import require


class Keys:
    def __init__(self, records):
        self.records, self.keys = records, records.kinds["key"]

    def sshkeys_getall(self, call):
        return {"sshKeys": self.records.all("key")}

    def sshkeys_post(self, call):
        name = call.body["name"]
        require(all(it["name"] != name for it in self.keys.values()), f"{name} exists", 409)
        require(call.body["sshKey"].startswith(("ssh-", "ecdsa-")), "the key is not valid")
        id = self.records.new_id("key", name)
        own = {"id": id, "creationDate": TIME, "primaryWorkspace": True}
        self.keys[id] = {"description": "", "visibility": "workspace"} | call.body | own
        return self.keys[id]

    def sshkeys_put(self, call, id):
        self._own(id).update(call.body)
        return self.keys[id]

    def sshkeys_delete(self, call, id):
        self.keys.pop(self._own(id)["id"])
        return {}

    def _own(self, id):
        key = self.records.get("key", id)
        require(key["primaryWorkspace"], "the key is another workspace's", 403)
        return key
