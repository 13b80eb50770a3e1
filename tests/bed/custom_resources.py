"""Kinds that other software adds to a cluster, by which the modules recognise that software."""

import contextlib

from .api import ApiError
from .processes import until

ANY_FIELDS = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def is_served(api, api_version, plural):
    with contextlib.suppress(ApiError):
        api.request("GET", f"/apis/{api_version.partition('/')[0]}")
        listed = api.request("GET", f"/apis/{api_version}")["resources"]
        return plural in [resource["name"] for resource in listed]
    return False


def define(api, api_version, plural, kind, scope, schema=ANY_FIELDS, **of_version):
    group, version = api_version.split("/")
    spec = {"group": group, "scope": scope, "names": {"plural": plural, "kind": kind}}
    of_version |= {"name": version, "served": True, "storage": True}
    spec["versions"] = [of_version | {"schema": {"openAPIV3Schema": schema}}]
    # A group under k8s.io must say whether the project has approved it.
    unapproved = {"annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}}
    api.objects("customresourcedefinitions").create(f"{plural}.{group}", unapproved, spec=spec)


def undefine(api, api_version, *plurals):
    definitions = api.objects("customresourcedefinitions")
    names = [f"{plural}.{api_version.partition('/')[0]}" for plural in plurals]
    for name in names:
        definitions.delete(name)
    until(lambda: not any(map(definitions.get, names)), f"{names} to go")
    until(lambda: not any(is_served(api, api_version, it) for it in plurals), f"{plurals} to go")


@contextlib.contextmanager
def serving(api, api_version, plural, kind, scope="Namespaced"):
    define(api, api_version, plural, kind, scope)
    try:
        until(lambda: is_served(api, api_version, plural), f"{plural} to be served")
        yield
    finally:
        undefine(api, api_version, plural)
