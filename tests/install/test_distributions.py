"""The binary in a root that holds nothing but RHEL 8's glibc, 2.28."""

import json
import shutil
import subprocess

import pytest

from ..bed.processes import clean_environment
from ..bed.programs import TOOLS
from ..binaries import built

STORES = {
    "RHEL": "etc/pki/tls/certs/ca-bundle.crt",
    "RHEL 10": "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "Debian": "etc/ssl/certs/ca-certificates.crt",
}
PLUGINS = ["myhostname", "mdns4_minimal", "resolve", "sss", "systemd"]
NSSWITCH = "hosts: myhostname mdns4_minimal resolve files\npasswd: sss systemd files\n"
# A real plugin of another glibc crashes a static program at some point. This one does when loaded.
PLUGIN = "__attribute__((constructor)) static void crash(void) { __builtin_trap(); }"
PLAIN_LOOK_UP = """
    #include <netdb.h>
    int main(void) { struct addrinfo *found; return getaddrinfo("api.cluster.test", 0, 0, &found); }
"""


def compile_c(source, output, *flags):
    command = ["cc", *flags, "-x", "c", "-o", output, "-"]
    subprocess.run(command, input=source, text=True, capture_output=True, check=True)


def put(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)


def execute(root, program, stdin=""):
    script = 'mount --rbind /dev dev && exec unshare --root=. "$0"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, program]
    options = {"cwd": root, "env": clean_environment(root), "capture_output": True, "text": True}
    return subprocess.run(command, input=stdin, check=False, **options)


@pytest.fixture
def root(tmp_path):
    (libraries,) = (TOOLS / "other-glibc").glob("*/sysroot/lib64")
    (tmp_path / "lib").mkdir()
    for library in libraries.glob("*.so*"):
        if library.is_file():
            shutil.copy(library, tmp_path / "lib")
    (tmp_path / "lib64").symlink_to("lib")
    for plugin in PLUGINS:
        compile_c(PLUGIN, tmp_path / f"lib/libnss_{plugin}.so.2", "-shared", "-nostdlib")
    (tmp_path / "dev").mkdir()
    put(tmp_path, "etc/hosts", "127.0.0.1 api.cluster.test\n")
    put(tmp_path, "etc/nsswitch.conf", NSSWITCH)
    shutil.copy(built("slipway"), tmp_path)
    for module in ("pvc_info", "magnum_cluster_info"):
        (tmp_path / f"slipway_{module}").symlink_to("slipway")
    return tmp_path


def list_claims(root, k8s):
    host = f"https://api.cluster.test:{k8s.cluster.port}"
    args = {"host": host, "api_key": k8s.cluster.tokens["operator"], "namespace": k8s.namespace}
    process = execute(root, "/slipway_pvc_info", json.dumps(args))
    assert process.returncode in (0, 1), process.stderr
    return json.loads(process.stdout)


def test_the_root_crashes_a_static_program_that_takes_no_care(root):
    compile_c(PLAIN_LOOK_UP, root / "look_up", "-static")
    assert execute(root, "/look_up").returncode < 0
    put(root, "etc/nsswitch.conf", "hosts: files\n")
    assert execute(root, "/look_up").returncode == 0


@pytest.mark.parametrize("distribution", STORES)
def test_a_name_is_resolved_and_the_systems_authorities_are_found(root, k8s, distribution):
    assert "certificate" in list_claims(root, k8s)["msg"]
    put(root, STORES[distribution], k8s.authority.certificate.read_text())
    assert list_claims(root, k8s)["claims"] == []


def test_the_cloud_client_resolves_names_there_too(root, magnum):
    auth_url = magnum.auth["auth_url"].replace("127.0.0.1", "api.cluster.test")
    assert auth_url != magnum.auth["auth_url"]
    args = {"auth": magnum.auth | {"auth_url": auth_url}}
    process = execute(root, "/slipway_magnum_cluster_info", json.dumps(args))
    assert json.loads(process.stdout)["clusters"] == []
