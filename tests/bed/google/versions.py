"""The versions of Kubernetes on offer, and their aliases."""

import re

from .refusal import require

VALID = ["1.35.5-gke.1241004", "1.34.3-gke.900", "1.34.1-gke.100", "1.33.2-gke.1240000"]
DEFAULT = VALID[-1]


def numbers(version):
    return [int(part) for part in re.findall(r"\d+", version)]


def resolved(alias):
    if alias in ("", "-", "latest"):
        return VALID[0] if alias == "latest" else DEFAULT
    matching = [it for it in VALID if it == alias or it.startswith((f"{alias}.", f"{alias}-"))]
    require(matching, f'No valid versions with the prefix "{alias}" found.')
    return matching[0]
