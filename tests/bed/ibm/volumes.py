"""Volumes, and their attachment to instances."""

import zlib

from .records import DATES
from .sdk import part_for, require

OF_AN_ATTACHMENT = {"bootVolume", "deleteOnTermination"}


def listed(volume):
    return part_for("VolumeReference", volume) | {"href": "/"}


def alone(volume):
    return {key: it for key, it in volume.items() if key not in OF_AN_ATTACHMENT}


class Volumes:
    def __init__(self, records, datacenter):
        self.datacenter = datacenter
        self.records, self.operations = records, records.operations
        self.volumes = records.kinds["volume"]

    def volumes_getall(self, call):
        return {"volumes": [listed(alone(it)) for it in self.volumes.values()]}

    def volumes_post(self, call):
        self.datacenter.require_tier(call.body.get("diskType", "tier3"))
        volume = self.add(**call.body)
        self._work("CREATE_VOLUME", volume, "creating", "available")
        return alone(volume)

    def volumes_put(self, call, id):
        volume = self._idle(id)
        require(call.body.get("size", volume["size"]) >= volume["size"], "a volume cannot shrink")
        self._work("UPDATE_VOLUME", volume, "updating", volume["state"], **call.body)
        return alone(volume)

    def volumes_action_post(self, call, id):
        volume, tier = self._idle(id), call.body["targetStorageTier"]
        self.datacenter.require_tier(tier)
        self._work("RETYPE_VOLUME", volume, "retyping", volume["state"], diskType=tier)
        return {}

    def volumes_delete(self, call, id):
        volume = self.records.get("volume", id)
        require(not volume["pvmInstanceIDs"], "the volume is attached")
        volume["state"] = "deleting"
        self.operations.start("DELETE_VOLUME", (id,), lambda: self.volumes.pop(id, None))
        return {}

    def pvminstances_volumes_getall(self, call, instance):
        self.records.get("instance", instance)
        return {"volumes": list(map(listed, self.of(instance)))}

    def pvminstances_volumes_post(self, call, instance_id, id):
        instance = self.records.get("instance", instance_id)
        self.records.require_idle(instance_id)
        volume = self.attachable(id, instance)
        holders = [*volume["pvmInstanceIDs"], instance_id]
        self._work("ATTACH", volume, "attaching", "in-use", instance_id, pvmInstanceIDs=holders)
        return {}

    def pvminstances_volumes_put(self, call, instance, id):
        self.records.get("volume", id).update(call.body)
        return {}

    def pvminstances_volumes_delete(self, call, instance, id):
        require(instance in self._idle(id)["pvmInstanceIDs"], "the volume is not attached")
        self.release(self.volumes[id], instance)
        return {}

    def add(self, name, **fields):
        id = self.records.new_id("volume", name)
        self.volumes[id] = DATES | {
            "volumeID": id,
            "name": name,
            "diskType": "tier3",
            "volumePool": "General-Flash-59",
            "wwn": f"600507681381021298000000{zlib.crc32(name.encode()):08X}",
            "pvmInstanceIDs": [],
            **dict.fromkeys(["shareable", "bootable", *OF_AN_ATTACHMENT], False),
            **fields,
        }
        return self.volumes[id]

    def of(self, instance):
        return [it for it in self.volumes.values() if instance in it["pvmInstanceIDs"]]

    def attachable(self, id, instance):
        volume = self._idle(id)
        require(instance["pvmInstanceID"] not in volume["pvmInstanceIDs"], "it is attached", 409)
        require(volume["state"] == "available" or volume["shareable"], "the volume is in use")
        is_near = volume["volumePool"] == instance["storagePool"]
        require(is_near or not instance["storagePoolAffinity"], "it is in another storage pool")
        return volume

    def release(self, volume, instance):
        holders = [it for it in volume["pvmInstanceIDs"] if it != instance]
        state = "in-use" if holders else "available"
        self._work("DETACH", volume, "detaching", state, pvmInstanceIDs=holders)

    def _idle(self, id):
        self.records.require_idle(id)
        return self.records.get("volume", id)

    def _work(self, kind, volume, meanwhile, then, *busy_too, **fields):
        volume["state"] = meanwhile
        self.operations.start(
            kind,
            (volume["volumeID"], *busy_too),
            lambda: volume.update(fields, state=then),
            lambda _: volume.update(state="error"),
        )
