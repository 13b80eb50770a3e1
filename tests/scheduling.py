"""Which worker runs each test, and which tests are quick enough for `make check`.

A server takes long to start and costs processor time while it idles. So the tests that need one
go to the few workers that have it, and the rest fill in wherever a worker is free.
"""

import zlib

import pytest

# The workers for each server. Together they are the number in pyproject.toml.
WORKERS = {"cloud": 2, "cluster": 2}
ANSIBLE_FIXTURES = {"tarball", "git_url"}
QUICK_FILES = ("tests/core/", "tests/gke/", "tests/powervs/", "tests/conformance/test_conformance")


def case_of(item):
    return item.callspec.params.get("case") if hasattr(item, "callspec") else None


def server_of(item, sites):
    case = case_of(item)
    used = {*item.fixturenames, case and case.site}
    used |= {server for name in used & sites.keys() for server in sites[name][1:]}
    return next((server for server in WORKERS if server in used), None)


def shares_a_fixture_with_its_file(item):
    definitions = item._fixtureinfo.name2fixturedefs.values()
    return any(each[-1].scope == "module" for each in definitions)


def is_longest(item):
    """It starts a server of its own on the first worker that is free, so that all end together."""
    return item.name == "test_every_task_ends_the_same_except_for_the_documented_differences"


def mark(item, sites):
    server, case, file = server_of(item, sites), case_of(item), item.nodeid.partition("::")[0]
    together = file if shares_a_fixture_with_its_file(item) else case and str(case)
    if is_longest(item):
        item.add_marker(pytest.mark.xdist_group("longest"))
    elif server:
        share = zlib.crc32((together or item.nodeid).encode()) % WORKERS[server]
        item.add_marker(pytest.mark.xdist_group(f"{server}-{share}"))
    elif together:
        item.add_marker(pytest.mark.xdist_group(str(zlib.crc32(together.encode()))))

    uses_ansible = ANSIBLE_FIXTURES & set(item.fixturenames) or (case and case.is_role)
    if item.nodeid.startswith(QUICK_FILES) and server != "cloud" and not uses_ansible:
        item.add_marker(pytest.mark.quick)
