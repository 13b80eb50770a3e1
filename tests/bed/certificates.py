"""A certificate authority that lives as long as one test bed."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, folder):
        self.folder = folder
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string("CN=test bed")
        signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        extensions = [x509.BasicConstraints(ca=True, path_length=None), signs_certificates]
        self.certificate, _ = self._write("ca", self.name, self.key, extensions)

    def issue(self, stem, subject):
        """Returns the paths of a certificate and its key, for a client or a loopback server."""
        hosts = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        extensions = [
            x509.SubjectAlternativeName(hosts),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()),
        ]
        key = ec.generate_private_key(ec.SECP256R1())
        return self._write(stem, x509.Name.from_rfc4514_string(subject), key, extensions)

    def _write(self, stem, subject, key, extensions):
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            self.name, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        for extension in [*extensions, x509.SubjectKeyIdentifier.from_public_key(key.public_key())]:
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        certificate, private = self.folder / f"{stem}.crt", self.folder / f"{stem}.key"
        certificate.write_bytes(builder.sign(self.key, hashes.SHA256()).public_bytes(PEM))
        plain = serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        private.write_bytes(key.private_bytes(PEM, *plain))
        return certificate, private
