"""What the other tests rely on the real node for."""

from ..bed.processes import until
from ..bed.real_node.disks import in_bytes

FILL = """
import errno, ctypes, fcntl, hashlib, _hashlib
try:
    with open("/small/filler", "wb") as file:
        file.write(bytes(32 << 20))
except OSError as error:
    print(errno.errorcode[error.errno])
"""


def test_a_disk_has_its_size_and_file_system_and_is_reclaimed_as_its_class_says(node):
    node.add_disk_class("deleting")
    node.add_disk_class("retaining", "xfs", reclaimPolicy="Retain")
    node.add_claim("small", "16Mi", storageClassName="deleting")
    node.add_claim("large", "300Mi", storageClassName="retaining")
    node.add_claim("unused", "16Mi", storageClassName="deleting")
    script = 'python3 -c "$0"; df --output=fstype /small /large; echo kept > /large/note'

    log = node.run_pod(["sh", "-ec", script, FILL], {"/small": "small", "/large": "large"})

    assert log.split() == ["ENOSPC", "Type", "ext4", "xfs"]
    assert node.claims.get("unused")["status"]["phase"] == "Pending"
    small, large = node.files_of("small"), node.files_of("large")
    assert 0 < (small / "filler").stat().st_size < in_bytes("16Mi")
    node.claims.delete("large")
    node.await_phase(node.volumes, large.name, "Released")
    node.claims.delete("small")
    until(lambda: not node.volumes.get(small.name), "the volume to go")
    assert not small.exists()
    assert (large / "note").read_text() == "kept\n"


def test_a_running_pod_shows_its_usage_and_can_be_killed(node):
    node.add_disk_class("disks")
    node.add_claim("data", "32Mi", storageClassName="disks")
    name = node.start_pod("head -c 8M /dev/zero > /data/file; sleep infinity", {"/data": "data"})

    def usage():
        volumes = [it for pod in node.stats()["pods"] for it in pod.get("volume", [])]
        return next((it for it in volumes if it["usedBytes"] >= in_bytes("8Mi")), None)

    used = until(usage, "the kubelet to measure the claim")
    assert used["pvcRef"] == {"namespace": node.namespace, "name": "data"}
    assert used["capacityBytes"] <= in_bytes("32Mi")

    node.kill_pod(name)
    [status] = node.await_pod(name, "Failed")["status"]["containerStatuses"]
    assert status["state"]["terminated"]["exitCode"] == 137
