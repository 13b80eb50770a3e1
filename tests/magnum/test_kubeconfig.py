import base64
import json
import subprocess
from urllib.error import HTTPError

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from ..bed.processes import clean_environment, until
from ..bed.programs import program

MODULE = "magnum_kubeconfig"


@pytest.fixture
def path(magnum):
    magnum.add_cluster()
    return magnum.folder / ".kube/shop"


def write(magnum, path, **args):
    return magnum.run(MODULE, **{"cluster": "shop", "path": str(path)} | args)


def copies(path):
    return [copy.read_text() for copy in path.parent.glob("shop.*.old")]


def test_kubectl_reads_it_and_its_certificate_is_the_clusters(magnum, path):
    assert write(magnum, "~/.kube/shop")["path"] == str(path)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)

    view = [
        program("kubectl"),
        "--kubeconfig",
        path,
        "config",
        "view",
        "--raw",
        "--minify",
        "-ojson",
    ]
    config = json.loads(subprocess.check_output(view, env=clean_environment(magnum.folder)))
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    authority = magnum.api("GET", f"certificates/{magnum.cluster()['uuid']}")["pem"].encode()
    assert cluster["server"] == magnum.cluster()["api_address"]
    assert base64.b64decode(cluster["certificate-authority-data"]) == authority

    certificate = x509.load_pem_x509_certificate(base64.b64decode(user["client-certificate-data"]))
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(authority))
    assert {part.rfc4514_string() for part in certificate.subject} == {
        "CN=admin",
        "O=system:masters",
    }
    key = load_pem_private_key(base64.b64decode(user["client-key-data"]), None)
    assert key.public_key() == certificate.public_key()


def test_a_rebuilt_cluster_gets_new_credentials_through_the_same_link(magnum, path):
    write(magnum, path)
    old = path.read_text()
    link = magnum.folder / "link"
    link.symlink_to(path)
    magnum.run("magnum_cluster", name="shop", state="absent")
    magnum.add_cluster()
    assert write(magnum, link)["diff"]["before"] == {
        "credentials": "for another certificate authority"
    }
    assert link.is_symlink()
    assert copies(path) == [old]


def test_credentials_that_do_not_fit_are_replaced(magnum, path):
    certificate, key = magnum.cloud.authority.issue("stranger", "CN=admin")
    for field, file, fault in [
        ("client-key-data", key, "with the wrong key"),
        ("client-certificate-data", certificate, "not signed for this cluster"),
    ]:
        write(magnum, path)
        config = yaml.safe_load(path.read_text())
        config["users"][0]["user"][field] = base64.b64encode(file.read_bytes()).decode()
        path.write_text(yaml.safe_dump(config))
        assert write(magnum, path)["diff"]["before"] == {"credentials": fault}


def test_a_certificate_near_its_end_is_renewed(magnum, path):
    magnum.cloud.set(certificate_days=0)
    magnum.start(MODULE, cluster="shop", path=str(path)).result()
    magnum.cloud.set(certificate_days=365)
    assert write(magnum, path)["diff"]["before"] == {"credentials": "expired, or nearly"}
    assert copies(path) == []


def test_someone_elses_file_is_never_lost(magnum, path):
    path.parent.mkdir()
    theirs = [{"name": name, "cluster": {"server": f"https://{name}"}} for name in ("a", "b")]
    path.write_text(json.dumps({"clusters": theirs}))
    magnum.refuses(MODULE, "holds other clusters", cluster="shop", path=str(path))
    path.write_text("notes")
    magnum.refuses(MODULE, "Cannot delete", cluster="shop", path=str(path), state="absent")
    assert "A copy is kept" in write(magnum, path)["warnings"][0]
    assert copies(path) == ["notes"]


def test_the_file_can_be_deleted_after_its_cluster(magnum, path):
    uuid = magnum.cluster()["uuid"]
    write(magnum, path, cluster=uuid)
    magnum.run("magnum_cluster", name="shop", state="absent")
    assert write(magnum, path, cluster=uuid, state="absent")["changed"]
    assert not path.exists()
    assert copies(path) == []


def test_no_file_is_written_until_the_api_server_has_an_address(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    until(lambda: magnum.cluster()["api_address"] == "https://:0", "the empty address")
    run = magnum.start_waiting(MODULE, cluster="shop", path="config")
    magnum.cloud.set(held=False)
    run.succeeds()
    assert "https://192.0.2.1:6443" in (magnum.folder / "config").read_text()


def test_the_credentials_for_a_namesake_in_another_project_are_never_lost(magnum, path, new_site):
    write(magnum, path)
    theirs = path.read_text()
    with new_site("magnum") as other:
        other.add_cluster()
        assert "so it stays" in write(other, path, state="absent")["warnings"][0]
        assert path.read_text() == theirs
        assert "A copy is kept" in write(other, path)["warnings"][0]
        assert copies(path) == [theirs]

        ours = path.read_text()
        magnum.run("magnum_cluster", name="shop", state="absent")
        write(magnum, path, state="absent")
        assert (path.exists(), set(copies(path))) == (False, {theirs, ours})


def test_a_user_that_was_added_to_the_file_outlives_a_renewal(magnum, path):
    write(magnum, path)
    config = yaml.safe_load(path.read_text())
    config["users"] = [{"name": "ci", "user": {"token": "irreplaceable"}}]
    path.write_text(yaml.safe_dump(config))
    write(magnum, path)
    assert "irreplaceable" in copies(path)[0]


@pytest.mark.parametrize("driver", ["capi-helm", "unknown"])
def test_a_rotation_that_the_cluster_did_not_follow_locks_nobody_out(magnum, driver):
    magnum.use(driver)
    uuid, path = magnum.add_cluster(), magnum.folder / "shop"
    write(magnum, path)
    working, before = path.read_text(), magnum.api("GET", f"certificates/{uuid}")["pem"]
    with pytest.raises(HTTPError):
        magnum.api("PATCH", f"certificates/{uuid}")
    assert magnum.api("GET", f"certificates/{uuid}")["pem"] != before
    assert write(magnum, path)["warnings"]
    assert [working] == ([path.read_text()] if driver == "capi-helm" else copies(path))
