"""The ways in which kubeconfigs are saved, and in which they find and trust their server."""

import json
import ssl

import yaml

from ..bed.certificates import Authority
from ..bed.interceptor import Interceptor
from ..bed.processes import Server, free_port, until
from ..bed.programs import program
from .forms import PROXIED, REFUSED, form


@form()
def several_files(setup):
    """The first to define a name decides, and a path starts from the file that holds it."""
    users = [{"name": "operator", "user": {"tokenFile": "token"}}]
    (setup.folder / "token").write_text(setup.token)
    (setup.folder / "first").write_text(json.dumps({"current-context": "", "users": users}))
    setup.become(token="shadowed")
    last = setup.file("last", json.dumps({"current-context": "another", "clusters": None}))
    paths = ["missing", "first", "", setup.file("empty", ""), setup.path, last]
    setup.environment["KUBECONFIG"] = ":".join(map(str, paths))


@form()
def at_home(setup):
    (setup.folder / ".kube").symlink_to(setup.path.parent)
    setup.environment["KUBECONFIG"] = ""


@form(
    json=[lambda text: json.dumps(yaml.safe_load(text), indent="\t").encode()],
    notepad=[lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")],
    powershell=[lambda text: text.encode("utf-16")],
    two_documents=[lambda text: f"---\n{text}---\nkind: Other\n".encode()],
    a_key_twice=[lambda text: f"current-context: old\n{text}".encode()],
    merge_key=[
        lambda text: (
            "x: &x {user: operator}\n" + text.replace("user: operator", "<<: *x")
        ).encode()
    ],
)
def saved_as(setup, encode):
    setup.encode = lambda: encode(yaml.safe_dump(setup.config))


@form(
    with_a_slash=["https://127.0.0.1:{}/"],
    by_name=["https://LocalHost:{}"],
    in_capitals=["HTTPS://127.0.0.1:{}"],
)
def server(setup, address):
    setup.cluster["server"] = address.format(setup.port)


@form()
def rancher_server_with_a_path(setup):
    def strip_the_prefix(exchange):
        exchange.path = (
            exchange.path.replace("/k8s/clusters/c-1/", "/") if "/c-1/" in exchange.path else "/no"
        )
        exchange.forward()

    proxy = setup.enter_context(Interceptor(setup.authority, strip_the_prefix))
    setup.cluster["server"] += "/k8s/clusters/c-1"
    setup.cluster["proxy-url"] = proxy.variables["http_proxy"]


@form()
def kubectl_proxy_which_is_sent_no_token(setup):
    flags = {"kubeconfig": setup.k8s.cluster.kubeconfig, "port": free_port()}
    proxy = Server(program("kubectl"), setup.folder, flags, words=["proxy"])
    proxy.start()
    setup.callback(proxy.stop)
    until(lambda: "Starting to serve" in proxy.log.read_text(), "kubectl proxy")
    setup.cluster["server"] = f"http://127.0.0.1:{flags['port']}"
    setup.become(token="would-be-refused")


@form(through_a_tunnel=["api.cluster.test"])
@form(REFUSED, that_is_wrong=["other.test"], missing=[""])
def tls_server_name(setup, name):
    setup.move_away()
    setup.file("hosts", "127.0.0.1 tunnel.test\n")
    setup.cluster |= {"server": f"https://tunnel.test:{setup.port}", "tls-server-name": name}


@form(
    turned_off=[{"insecure-skip-tls-verify": True}, False],
    by_the_system=[{}, True],
)
@form(REFUSED, by_nobody=[{}, False])
def verification(setup, settings, system_knows_it):
    del setup.cluster["certificate-authority"]
    setup.cluster |= settings
    if system_knows_it:
        setup.environment["SSL_CERT_FILE"] = str(setup.authority.certificate)


@form(REFUSED)
def another_authority_although_the_system_knows_the_right_one(setup):
    setup.environment["SSL_CERT_FILE"] = str(setup.authority.certificate)
    setup.cluster["certificate-authority"] = str(Authority(setup.folder).certificate)


@form(that_is_trusted=[1, "", True])
@form(
    REFUSED,
    expired=[-1, "", True],
    of_another_name=[1, "other.test", True],
    untrusted=[1, "", False],
)
def self_signed_server(setup, days, name, is_trusted):
    own = Authority(setup.folder, days)
    setup.front(own.certificate, own.key_file, (own if is_trusted else setup.authority).certificate)
    setup.cluster["tls-server-name"] = name


@form(valid=[1])
@form(REFUSED, expired=[-1])
def pinned_server_certificate(setup, days):
    certificate, key = Authority(setup.folder, days).issue("front", "CN=localhost")
    setup.front(certificate, key, certificate)


@form()
def tls_1_2_only(setup):
    relay = setup.front(
        *setup.authority.issue("front", "CN=localhost"), setup.authority.certificate
    )
    relay.tls.maximum_version = ssl.TLSVersion.TLSv1_2


@form(
    PROXIED,
    http=["http", None],
    with_a_login=["http", "me:p@ss"],
    https=["https", None],
    socks5=["socks5", None],
    socks5_with_a_login=["socks5", "me:p@ss"],
)
def proxy_url(setup, scheme, login):
    """`NO_PROXY` has no say over it."""
    proxy = setup.add_proxy(
        login=login, tls=setup.authority.server_context() if scheme == "https" else None
    )
    setup.move_away()
    setup.cluster["proxy-url"] = f"{scheme}://{'me:p%40ss@' if login else ''}{proxy.address}"
    setup.environment["NO_PROXY"] = "*"


@form(
    PROXIED,
    upper=["HTTPS_PROXY", ""],
    lower=["https_proxy", "test.org,,"],
    another_port=["HTTPS_PROXY", "api.cluster.test:1"],
    part_of_a_label=["HTTPS_PROXY", "pi.cluster.test"],
)
@form(
    for_http=["HTTP_PROXY", ""],
    host=["HTTPS_PROXY", "a.org, API.cluster.test"],
    host_and_port=["HTTPS_PROXY", "api.cluster.test:{}"],
    domain=["HTTPS_PROXY", "cluster.test"],
    dotted=["HTTPS_PROXY", ".cluster.test,10.0.0.0/99"],
    starred=["HTTPS_PROXY", "*.cluster.test"],
    everything=["HTTPS_PROXY", "*"],
)
def proxy_variable(setup, name, no_proxy):
    setup.move_away()
    setup.environment |= {name: setup.add_proxy().address, "no_proxy": no_proxy.format(setup.port)}


@form(PROXIED, outside=["10.0.0.0/8"])
@form(inside=["10.0.0.0/8,0.0.0.0/30"])
def no_proxy_range(setup, ranges):
    """k3d writes this address, which reaches loopback."""
    setup.cluster |= {"server": f"https://0.0.0.0:{setup.port}", "tls-server-name": "localhost"}
    setup.environment |= {"HTTPS_PROXY": setup.add_proxy().url, "NO_PROXY": ranges}


@form()
def kind_on_loopback_is_never_proxied(setup):
    setup.environment["HTTPS_PROXY"] = setup.add_proxy().url
