"""Whom credentials are sent to, when the settings name no authority or turn verification off."""

from ..bed.certificates import Authority, server_context
from ..bed.relay import Relay

UNVERIFIED = "The certificate of 127.0.0.1 is not verified"


def test_a_blank_authority_means_the_systems(k8s):
    (k8s.folder / "blank").write_text("\n")
    args = {"host": k8s.cluster.url, "api_key": k8s.cluster.tokens["operator"], "ca_cert": "blank"}
    k8s.start("pvc_info", **args).fails("TLS")
    system = {"SSL_CERT_FILE": str(k8s.authority.certificate)}
    assert "warnings" not in k8s.run("pvc_info", environment=system, **args)


def test_a_token_sent_to_an_unverified_cluster_is_warned_about(k8s):
    args = {"host": k8s.cluster.url, "validate_certs": False, "environment": {}}
    (warning,) = k8s.run("pvc_info", api_key=k8s.cluster.tokens["operator"], **args)["warnings"]
    assert UNVERIFIED in warning
    assert "warnings" not in k8s.start("pvc_info", **args).fails()


def test_a_password_sent_to_an_unverified_keystone_is_warned_about(magnum):
    own = Authority(magnum.folder)
    with Relay(
        magnum.cloud.ports["keystone"], server_context(own.certificate, own.key_file)
    ) as tls:
        auth = magnum.auth | {"auth_url": f"{tls.url}/v3"}
        signed_in = magnum.run("magnum_cluster_info", auth=auth, validate_certs=False)
        wrong = auth | {"password": "mistyped"}
        refused = magnum.start("magnum_cluster_info", auth=wrong, validate_certs=False).fails()
    assert [UNVERIFIED in it["warnings"][0] for it in (signed_in, refused)] == [True, True]
