"""Google's token endpoint and the metadata server, for one service account and one user."""

import base64
import json
import secrets
import time

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

TOKEN_URI = "https://oauth2.googleapis.com/token"
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
EMAIL = "builder@shop-project.iam.gserviceaccount.com"
USER = {
    "type": "authorized_user",
    "client_id": "1234.apps.googleusercontent.com",
    "client_secret": "d-the-client's&secret",
    "refresh_token": "1//the-refresh+token",
}


def decoded(part):
    return base64.urlsafe_b64decode(part + "==")


class ServiceAccount:
    def __init__(self):
        self.key = rsa.generate_private_key(65537, 2048)
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        self.file = {
            "type": "service_account",
            "project_id": "shop-project",
            "private_key_id": "0f1e2d3c4b5a69788796a5b4c3d2e1f0",
            "private_key": self.key.private_bytes(serialization.Encoding.PEM, *plain).decode(),
            "client_email": EMAIL,
            "token_uri": TOKEN_URI,
        }

    def fault_of(self, assertion, audiences):
        signed, _, signature = assertion.rpartition(".")
        header, claims = (json.loads(decoded(part)) for part in signed.split("."))
        try:
            scheme = padding.PKCS1v15(), hashes.SHA256()
            self.key.public_key().verify(decoded(signature), signed.encode(), *scheme)
        except InvalidSignature:
            return "Invalid JWT Signature."
        is_right = (
            (header["alg"], claims["iss"]) == ("RS256", EMAIL)
            and claims["aud"] in audiences
            and SCOPE in claims["scope"].split()
            and claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
        )
        return None if is_right else "Invalid JWT."


class Accounts:
    def __init__(self, service_account, server):
        self.service_account, self.server = service_account, server
        # Each token that is valid, and whose it is.
        self.tokens = {}

    def issue(self, owner):
        token = f"ya29.{secrets.token_urlsafe()}"
        self.tokens[token] = owner
        return {
            "access_token": token,
            "expires_in": self.server.token_seconds,
            "token_type": "Bearer",
        }

    def exchange(self, form, own_address):
        if form.get("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            owner = EMAIL
            fault = self.service_account.fault_of(form["assertion"], (TOKEN_URI, own_address))
        else:
            wanted = USER | {"grant_type": "refresh_token"}
            is_right = form | {"type": USER["type"]} == wanted
            owner, fault = "user", None if is_right else "Token has been expired or revoked."
        if fault:
            return 400, {"error": "invalid_grant", "error_description": fault}
        return 200, self.issue(owner)

    def from_metadata(self, path, headers):
        start = "computeMetadata/v1/instance/service-accounts/"
        account = path.removeprefix(start).removesuffix("/token")
        if headers.get("Metadata-Flavor") != "Google" or account not in ("default", EMAIL):
            return 404, {}
        return 200, self.issue(f"machine {account}")
