"""Whatever kubectl connects with, the modules connect with, and they refuse what it refuses."""

import json
import re
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from ..bed.interceptor import Interceptor
from ..bed.processes import clean_environment
from ..bed.programs import program
from ..binaries import command as module_command
from ..kubernetes.test_watches import CLAIM, binds
from . import route_forms  # noqa: F401
from .credential_forms import ADMIN, inline_certificate
from .forms import CONNECTS, FORMS, PROXIED, REFUSED, Setup


@pytest.fixture
def setup(k8s):
    k8s.add_claim("marker")
    with Setup(k8s) as setup:
        yield setup


def execute(setup, *command, stdin=""):
    setup.path.write_bytes(setup.encode())
    if setup.mounts:
        script = " && ".join([*setup.mounts, 'exec "$@"'])
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", *command]
    environment = clean_environment(setup.folder) | setup.environment
    options = {"cwd": setup.folder, "capture_output": True, "text": True, "timeout": 60}
    process = subprocess.run(command, input=stdin, env=environment, check=False, **options)
    assert "unshare:" not in process.stderr
    return process


def ending(setup, has_connected, message):
    """Connecting means seeing the claim in the right namespace."""
    tunnels = setup.proxy.tunnels if setup.proxy else []
    was_proxied = bool(tunnels)
    tunnels.clear()
    if has_connected:
        return PROXIED if was_proxied else CONNECTS
    forbidden = re.search(r'User ("\S+" cannot \w+ resource "\S+")', message)
    return forbidden[1] if forbidden else REFUSED


def with_kubectl(setup):
    kubectl = [program("kubectl"), *setup.flags]
    namespace = [f"--namespace={setup.namespace}"] if setup.namespace else []
    process = execute(setup, *kubectl, *namespace, "get", "pvc", "--output=name")
    has_connected = "marker" in process.stdout
    if not has_connected:
        # A failed discovery hides the server's words.
        process = execute(setup, *kubectl, "get", f"--raw={setup.k8s.claims.path}")
    print(process.stderr)
    return ending(setup, has_connected, process.stderr)


def with_a_module(setup):
    args = json.dumps({"namespace": setup.namespace})
    result = json.loads(execute(setup, *module_command("pvc_info"), stdin=args).stdout)
    print(result)
    assert "bug" not in result.get("msg", "")
    return ending(setup, "marker" in str(result.get("claims")), result.get("msg", ""))


@pytest.mark.parametrize("name", FORMS)
def test_a_module_ends_as_kubectl_does(setup, name):
    expected, shape = FORMS[name]
    shape(setup)
    assert (with_kubectl(setup), with_a_module(setup)) == (expected, expected)


def test_a_key_on_p521_is_the_known_exception(setup, capsys):
    key = ec.generate_private_key(ec.SECP521R1())
    inline_certificate(setup, *setup.authority.issue("client", ADMIN, key))
    assert (with_kubectl(setup), with_a_module(setup)) == (CONNECTS, REFUSED)
    assert "ECDSA on P-256 or P-384" in capsys.readouterr().out


def test_a_missing_plugin_comes_with_its_hint(setup):
    setup.plugin({}, command=str(setup.folder / "missing"), installHint="Ask for it.")
    run = setup.k8s.start("pvc_info", kubeconfig=setup.config)
    run.fails("missing cannot be run", "Ask for it.")


def test_a_plugin_runs_once_and_again_when_its_token_has_expired(setup):
    k8s, runs = setup.k8s, setup.file("runs", "")
    setup.plugin({"token": setup.token}, before=f"echo run >> '{runs}'")
    k8s.add_class("fast")
    assert k8s.run("pvc", kubeconfig=setup.config, wait=False, **CLAIM)["changed"]
    assert runs.read_text() == "run\n"

    def expire_the_second_token(exchange):
        if exchange.number > 0 and len(runs.read_text().split()) == 2:
            exchange.headers.replace_header("Authorization", "Bearer expired")
        exchange.forward()

    with Interceptor(k8s.authority, expire_the_second_token) as proxy:
        waiting = k8s.start_waiting(
            "pvc", kubeconfig=setup.config, environment=proxy.variables, **CLAIM
        )
        assert binds(k8s, waiting)
    assert len(runs.read_text().split()) == 3


def test_an_authority_given_as_an_option_turns_verification_back_on(setup):
    setup.cluster["insecure-skip-tls-verify"] = True
    stranger, _ = setup.authority.issue("stranger", "CN=stranger")
    setup.k8s.start("pvc_info", kubeconfig=setup.config, ca_cert=stranger.read_text()).fails("TLS")
