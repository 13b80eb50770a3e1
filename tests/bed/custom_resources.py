"""Kinds that other software adds to a cluster, by which the modules recognise that software."""

import contextlib

from .api import ApiError
from .processes import until

ANY_FIELDS = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


@contextlib.contextmanager
def serving(api, api_version, plural, kind, scope="Namespaced"):
    group, version = api_version.split("/")

    def is_served():
        with contextlib.suppress(ApiError):
            api.request("GET", f"/apis/{group}")
            listed = api.request("GET", f"/apis/{api_version}")["resources"]
            return plural in [resource["name"] for resource in listed]
        return False

    schema = {"openAPIV3Schema": ANY_FIELDS}
    spec = {"group": group, "scope": scope, "names": {"plural": plural, "kind": kind}}
    spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
    # A group under k8s.io must say whether the project has approved it.
    unapproved = {"annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}}
    definitions = api.objects("customresourcedefinitions")
    definitions.create(f"{plural}.{group}", unapproved, spec=spec)
    try:
        until(is_served, f"{plural} to be served")
        yield
    finally:
        definitions.delete(f"{plural}.{group}")
        until(lambda: not is_served(), f"{plural} to go")
