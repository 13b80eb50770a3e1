"""A certificate authority that lives as long as one test bed."""

import datetime
import ipaddress
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
# The second name stands for a server elsewhere. Only the tests' proxies and hosts files know it.
HOSTS = [
    x509.DNSName("localhost"),
    x509.DNSName("api.cluster.test"),
    x509.IPAddress(ipaddress.ip_address("127.0.0.1")),
]


def server_context(certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


class Authority:
    """Its own certificate can serve for a server too, like one from `openssl req -x509`."""

    def __init__(self, folder, days=1):
        self.folder, self.days = folder, days
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string("CN=test bed")
        signs = x509.KeyUsage(True, *[False] * 4, True, *[False] * 3)
        extensions = [x509.BasicConstraints(ca=True, path_length=None), signs]
        self.certificate, self.key_file = self._write("ca", self.name, self.key, extensions)

    def issue(self, stem, subject, key=None):
        """Returns the paths of a certificate and its key, for a client or a loopback server."""
        extensions = [x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())]
        key = key or ec.generate_private_key(ec.SECP256R1())
        return self._write(stem, x509.Name.from_rfc4514_string(subject), key, extensions)

    def server_context(self):
        return server_context(*self.issue("proxy", "CN=localhost"))

    def _write(self, stem, subject, key, extensions):
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        serial, dates = x509.random_serial_number(), (now - 2 * day, now + self.days * day)
        builder = x509.CertificateBuilder(self.name, subject, key.public_key(), serial, *dates)
        own = [
            x509.SubjectAlternativeName(HOSTS),
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        ]
        for extension in [*extensions, *own]:
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        certificate, private = self.folder / f"{stem}.crt", self.folder / f"{stem}.key"
        certificate.write_bytes(builder.sign(self.key, hashes.SHA256()).public_bytes(PEM))
        plain = serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        private.write_bytes(key.private_bytes(PEM, *plain))
        return certificate, private
