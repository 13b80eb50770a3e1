"""Helpers for the JSON documents that the stand-in keeps."""

import base64
import copy
import hashlib
import json


def merged(under, over):
    """Dictionaries are merged at every depth. Anything else replaces what is under it."""
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return copy.deepcopy(over)
    return copy.deepcopy(under) | {key: merged(under.get(key), it) for key, it in over.items()}


def checksum(value):
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
    return base64.b64encode(digest[:8]).decode()


def at(value, path, default=None):
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return default if value is None else value
