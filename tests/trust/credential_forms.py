"""The ways in which a kubeconfig or its surroundings say who the user is."""

import base64
import subprocess

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from .forms import PROXIED, REFUSED, data, form

ADMIN = "CN=operator,O=system:masters"


def openssl(folder, command):
    subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)


def inline_certificate(setup, certificate, key):
    setup.become(client_certificate_data=data(certificate), client_key_data=data(key))
    del setup.cluster["certificate-authority"]
    setup.cluster["certificate-authority-data"] = data(setup.authority.certificate)


@form(
    kubeadm_rsa=[lambda: rsa.generate_private_key(65537, 2048)],
    k3s_p256=[lambda: None],
    p384=[lambda: ec.generate_private_key(ec.SECP384R1())],
)
def certificate(setup, new_key):
    inline_certificate(setup, *setup.authority.issue("client", ADMIN, new_key()))


def signed_by_openssl(setup, making_the_key):
    """Without extensions OpenSSL makes X.509 v1, up to 3.1. Later ones are asked to."""
    authority, folder = setup.authority, setup.folder
    openssl(folder, making_the_key)
    (folder / "empty.cnf").write_text("")
    request = "req -new -config empty.cnf -key client.key -subj /CN=operator/O=system:masters"
    request += f" -CA {authority.certificate} -CAkey {authority.key_file} -out client.crt"
    usage = subprocess.run(["openssl", "req", "-help"], capture_output=True, text=True, check=False)
    openssl(folder, request + " -x509v1" * ("-x509v1" in usage.stderr))
    assert x509.load_pem_x509_certificate((folder / "client.crt").read_bytes()).version.name == "v1"
    return folder / "client.crt", folder / "client.key"


@form(
    microk8s=["genrsa -out client.key 2048"],
    talos_ed25519=["genpkey -algorithm ed25519 -out client.key"],
    with_ec_parameters=["ecparam -name prime256v1 -genkey -out client.key"],
)
def x509_v1(setup, making_the_key):
    inline_certificate(setup, *signed_by_openssl(setup, making_the_key))


@form()
def minikube_paths_from_the_files_own_folder(setup):
    certificate, key = setup.authority.issue("client", ADMIN)
    setup.file("both.pem", key.read_text() + certificate.read_text())
    setup.file("ca.crt", "Issued for the test bed\n" + setup.authority.certificate.read_text())
    setup.become(client_certificate="both.pem", client_key="../kube dir/both.pem")
    setup.cluster["certificate-authority"] = "ca.crt"
    setup.cluster["extensions"] = [{"name": "cluster_info", "extension": {"version": "v1.34"}}]


@form()
def aks_certificate_and_token(setup):
    inline_certificate(setup, *setup.authority.issue("client", ADMIN))
    setup.user["token"] = "meant-for-the-dashboard"


@form()
def base64_in_lines(setup):
    del setup.cluster["certificate-authority"]
    lines = base64.encodebytes(setup.authority.certificate.read_bytes()).decode()
    setup.cluster["certificate-authority-data"] = lines


@form(REFUSED)
def the_key_of_another_certificate(setup):
    certificate, _ = setup.authority.issue("client", ADMIN)
    inline_certificate(setup, certificate, setup.authority.issue("other", ADMIN)[1])


@form()
def empty_and_null_fields(setup):
    setup.user |= {"client-certificate-data": "", "tokenFile": "", "username": None, "exec": None}
    setup.cluster |= {"certificate-authority-data": "", "proxy-url": "", "tls-server-name": ""}
    setup.config |= {"preferences": {}, "extensions": None, "unknown": [1]}
    setup.config["users"].append({"name": "empty", "user": None})


@form(alone=[{}], before_a_stale_token=[{"token": "stale"}])
def token_file(setup, others):
    setup.become(tokenFile=setup.file("token", f"{setup.token}\n").name, **others)


@form()
def oidc_provider(setup):
    config = {"client-id": "k", "idp-issuer-url": "https://127.0.0.1:1"}
    config["id-token"] = setup.k8s.cluster.tokens["oidc"]
    setup.become(auth_provider={"name": "oidc", "config": config})


@form(REFUSED, gcp=["gcp"], azure=["azure"])
def removed_provider(setup, name):
    setup.become(auth_provider={"name": name, "config": {"access-token": setup.token}})


@form()
def eks_plugin_with_arguments_and_variables(setup):
    setup.plugin(
        {"token": setup.token, "expirationTimestamp": "2099-01-01T00:00:00Z"},
        "v1beta1",
        before='[ "$2/$3/$AWS_PROFILE" = "a b; c//prod" ]; echo a notice >&2',
        args=["get-token", "a b; c", ""],
        env=[{"name": "AWS_PROFILE", "value": "prod"}],
    )
    del setup.user["exec"]["interactiveMode"]


@form()
def gke_plugin_that_is_told_about_the_cluster(setup):
    setup.cluster["extensions"] = [
        {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "ours"}}
    ]
    wanted = [setup.cluster["server"], data(setup.authority.certificate), '"audience":"ours"']
    checks = [
        f"echo \"$KUBERNETES_EXEC_INFO\" | grep -qF '{it}'"
        for it in [*wanted, '"interactive":false']
    ]
    setup.plugin(
        {"token": setup.token}, before="\n".join(checks), provideClusterInfo=True, env=None
    )


@form(beside_the_file=["./plugin"], on_the_path=["plugin"])
def plugin_found(setup, command):
    setup.plugin({"token": setup.token}, command=command, args=None)
    if "/" not in command:
        setup.environment["PATH"] = f"{setup.path.parent}:/usr/bin:/bin"


@form()
def teleport_plugin_that_gives_a_certificate(setup):
    certificate, key = setup.authority.issue("client", ADMIN)
    setup.plugin(
        {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}
    )


@form()
def a_token_spares_the_plugin(setup):
    setup.plugin({}, before="exit 1")
    setup.user["token"] = setup.token


@form(REFUSED, failing=["exit 1"], silent=["exit 0"])
def plugin(setup, before):
    setup.plugin({"token": setup.token}, before=before)


@form(a_group=[{"as-groups": ["other", "system:masters"]}])
@form('"somebody" cannot list resource "persistentvolumeclaims"', a_user=[{}])
def impersonating(setup, more):
    setup.user |= {"as": "somebody", **more}


@form('"tenant" cannot impersonate resource "uids"', a_uid=[{"as-uid": "7"}])
@form(
    '"tenant" cannot impersonate resource "userextras/example.com/scope"',
    an_extra=[{"as-user-extra": {"example.com/scope": ["view"]}}],
)
def impersonating_without_the_right(setup, more):
    rule = {"apiGroups": [""], "resources": ["users"], "verbs": ["impersonate"]}
    setup.k8s.bind_tenant(setup.k8s.namespace, [rule], namespace=None)
    setup.user |= {"token": setup.k8s.cluster.tokens["tenant"], "as": "somebody", **more}


@form(its_own=[False], pod_namespace=[True])
def service_account(setup, by_variable):
    setup.file("token", setup.token)
    setup.file("ca.crt", setup.authority.certificate.read_text())
    setup.file("namespace", "default" if by_variable else setup.k8s.namespace)
    place = "/var/run/secrets/kubernetes.io/serviceaccount"
    setup.mounts += ["mount -t tmpfs none /var/run", f"mkdir -p {place}"]
    setup.mounts += [f"mount --bind '{setup.path.parent}' {place}"]
    setup.environment = {
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(setup.port),
        "POD_NAMESPACE": setup.k8s.namespace * by_variable,
    }


@form(PROXIED, verified=[True], unverified=[False])
def awx_credential_behind_a_proxy(setup, verifies):
    """AWX sets these variables, and gives no namespace."""
    setup.move_away()
    server, authority = setup.cluster["server"], str(setup.authority.certificate)
    setup.environment = {"HTTPS_PROXY": setup.add_proxy().url, "K8S_AUTH_HOST": server}
    setup.environment |= {"K8S_AUTH_API_KEY": setup.token, "K8S_AUTH_VERIFY_SSL": str(verifies)}
    setup.environment |= {"K8S_AUTH_SSL_CA_CERT": authority * verifies}
    trust = f"--certificate-authority={authority}" if verifies else "--insecure-skip-tls-verify"
    setup.flags = [f"--server={server}", f"--token={setup.token}", trust]
    setup.namespace = setup.k8s.namespace
