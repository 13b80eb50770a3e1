"""HTTP/2 to the API server, and the way back to HTTP/1.1."""

import contextlib
import socketserver
import ssl
import threading

import pytest
from h2.errors import ErrorCodes

from ..bed.interceptor import Interceptor
from ..bed.play import Play
from ..bed.relay import Relay
from ..kubernetes.test_watches import CLAIM
from ..objects.manifests import config_map

SEVERAL = {"claims": [{"name": f"c{number}"} for number in range(8)], "state": "absent"}


@pytest.fixture(params=["alone", "with-a-broker"])
def shared(request):
    with Play() as play:
        yield play.args if request.param == "with-a-broker" else {}


@contextlib.contextmanager
def behind_a_relay(k8s, **settings):
    with Relay(k8s.cluster.port, **settings) as relay:
        k8s.cluster.write_kubeconfig(k8s.kubeconfig, namespace=k8s.namespace, url=relay.url)
        yield relay


def test_reads_that_are_made_together_share_a_connection(k8s, shared):
    with behind_a_relay(k8s) as relay:
        k8s.run("pvc", **SEVERAL, **shared)
    assert relay.connections == 1


def test_kubectls_variable_turns_it_off(k8s, shared):
    with behind_a_relay(k8s, round_trip=0.1) as relay:
        k8s.run("pvc", environment=k8s.connection | {"DISABLE_HTTP2": "1"}, **SEVERAL, **shared)
    assert relay.connections > 1


@pytest.mark.parametrize("agrees_to", [[], ["h2", "http/1.1"]], ids=["nothing", "h2"])
def test_a_load_balancer_in_front_of_http1_is_spoken_to_in_that(k8s, shared, agrees_to):
    """One that agrees to HTTP/2 and then passes the bytes on is a common mistake."""
    front = k8s.authority.server_context()
    front.set_alpn_protocols(agrees_to)
    onward = ssl.create_default_context(cafile=k8s.authority.certificate)
    with behind_a_relay(k8s, tls=front, onward_tls=onward):
        assert k8s.run("pvc", name="data", size="1Gi", wait=False, **shared)["changed"]


def test_a_refused_certificate_is_a_failure_of_tls_and_is_not_retried(k8s, shared):
    front = k8s.authority.server_context()
    front.set_alpn_protocols(["h2"])
    front.verify_mode, refused = ssl.CERT_REQUIRED, []

    class Refuse(socketserver.BaseRequestHandler):
        def handle(self):
            connection = front.wrap_socket(self.request.dup(), True, do_handshake_on_connect=False)
            with connection, contextlib.suppress(ssl.SSLError):
                refused.append(self.client_address)
                connection.do_handshake()
            while self.request.recv(4096):
                pass

    with (
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refuse) as server,
        # So that the refusal comes after the request, as it does on a network.
        Relay(server.server_address[1], round_trip=0.5) as relay,
    ):
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        k8s.start("pvc_info", host=relay.url, **shared).fails("TLS with", "CertificateRequired")
        server.shutdown()
    assert len(refused) == 1


def test_a_handshake_that_stalls_is_tried_again(k8s):
    class Stall(Relay):
        async def _serve(self, reader, writer):
            self.writers.append(writer)
            if len(self.writers) > 1:
                await super()._serve(reader, writer)

    with Stall(k8s.cluster.port) as relay:
        k8s.run("pvc_info", host=relay.url)


def test_watches_that_fill_a_connection_hold_up_nothing(k8s, shared):
    k8s.add_class("fast")
    with Interceptor(k8s.authority, max_streams=2) as proxy:
        environment = k8s.connection | proxy.variables
        waiting = k8s.start_waiting("pvc", environment=environment, **CLAIM, **shared)
        k8s.run("pvc_info", environment=environment, **shared)
        k8s.add_volume("disk", storageClassName="fast")
        assert waiting.succeeds()["pvc"]["phase"] == "Bound"
    assert len(proxy.tunnels) > 1


@pytest.mark.parametrize(
    ("decline", "is_sent_again"),
    [
        (lambda stream: stream.go_away(), True),
        (lambda stream: stream.cut(ErrorCodes.REFUSED_STREAM), True),
        (lambda stream: stream.cut(ErrorCodes.HTTP_1_1_REQUIRED), True),
        (lambda stream: stream.cut(ErrorCodes.INTERNAL_ERROR), False),
    ],
    ids=["goaway", "refused", "http1-required", "internal-error"],
)
def test_a_write_that_cannot_be_repeated_is_sent_again_only_if_unread(k8s, decline, is_sent_again):
    declined = []

    def treat(exchange):
        if exchange.seen.is_write and not declined:
            return declined.append(decline(exchange.client))
        return exchange.forward()

    unnamed = config_map("") | {"metadata": {"generateName": "once-", "namespace": k8s.namespace}}
    with Interceptor(k8s.authority, treat) as proxy:
        environment = k8s.connection | proxy.variables
        result = k8s.start("k8s", environment=environment, definition=unnamed).result()
    assert declined
    assert result.get("failed", False) != is_sent_again
    assert sum(seen.is_write for seen in proxy.seen) == 1 + is_sent_again
