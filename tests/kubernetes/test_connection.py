"""The ways to name a cluster, and what is said when it cannot be used."""

import json

from ..bed.processes import free_port


def connects(k8s, environment=None, **options):
    result = k8s.start("pvc_info", environment=environment or {}, **options).succeeds()
    return result["claims"] == []


def test_a_kubeconfig_is_found_by_option_variable_and_home(k8s):
    assert connects(k8s, kubeconfig=str(k8s.kubeconfig))
    assert connects(k8s, kubeconfig=k8s.cluster.kubeconfig_for())
    assert connects(k8s, {"K8S_AUTH_KUBECONFIG": str(k8s.kubeconfig)})
    k8s.start("pvc_info", environment={}).fails("Found no cluster")
    (k8s.folder / ".kube").mkdir()
    k8s.cluster.write_kubeconfig(k8s.folder / ".kube/config")
    assert connects(k8s)


def test_a_token_or_a_certificate_needs_no_kubeconfig(k8s):
    cluster, authority = k8s.cluster, str(k8s.cluster.authority.certificate)
    as_awx_does = {
        "K8S_AUTH_HOST": cluster.url,
        "K8S_AUTH_API_KEY": cluster.tokens["operator"],
        "K8S_AUTH_VERIFY_SSL": "True",
        "K8S_AUTH_SSL_CA_CERT": authority,
    }
    assert connects(k8s, as_awx_does)
    certificate, key = map(str, cluster.authority.issue("client", "CN=admin,O=system:masters"))
    assert connects(k8s, host=cluster.url, ca_cert=authority, client_cert=certificate, key_file=key)


def test_an_unknown_authority_is_refused_unless_verification_is_off(k8s):
    options = {"host": k8s.cluster.url, "api_key": k8s.cluster.tokens["operator"]}
    k8s.start("pvc_info", **options).fails("TLS", "ca_cert")
    assert connects(k8s, validate_certs=False, **options)


def test_each_failure_to_connect_names_its_cause(k8s):
    k8s.start("pvc_info", context="prod").fails("no context prod", "bed")
    renamed = k8s.cluster.kubeconfig_for()
    renamed["clusters"][0]["name"] = "Bed"
    k8s.start("pvc_info", kubeconfig=renamed).fails('no server for its context\'s cluster, "bed"')
    k8s.start("pvc_info", kubeconfig="missing.yml").fails("missing.yml", "No such file")
    k8s.start("pvc_info", host=f"https://127.0.0.1:{free_port()}").fails("cannot be reached")
    k8s.start("pvc_info", kubeconfig=str(k8s.kubeconfig), api_key="stale").fails("credentials")
    k8s.start("pvc_info", impersonate_user="nobody").fails('"nobody" cannot list')


def test_a_broken_kubeconfig_is_not_quoted(k8s):
    broken = k8s.folder / "broken.yml"
    broken.write_text('users:\n- name: a\n  user:\n    token: "hunter2-hunter2\n   x: [\n')
    run = k8s.start("pvc_info", kubeconfig=str(broken), _ansible_verbosity=4)
    assert "hunter2" not in json.dumps(run.fails("broken.yml", "line")) + run.log
