"""Magnum's API and conductor, in one process because the queue between them is in memory."""

import contextlib
import functools
import importlib
import itertools
import logging
import sys
import threading
import time
from pathlib import Path

import machines
from serving import allow_concurrency, in_background, knob, serve

HANDLERS = ["ca_conductor", "cluster_conductor", "conductor_listener", "nodegroup_conductor"]
# The requests that the API does not wait for.
CASTS = ("cluster_create", "cluster_resize", "cluster_delete", "nodegroup_")
# Magnum has no such lock, so its status job can overwrite what a request has just stored. That is
# rare where the job runs every 10 s, and common here.
STATUSES = threading.Lock()
# Set by each request, and cleared once no cluster is busy.
MAY_BE_BUSY = threading.Event()
ENTRY_POINTS = """[magnum.drivers]
k8s_fedora_coreos_v1 = heat:Driver
k8s_cluster_api_ubuntu = vexxhost:Driver
k8s_other_v1 = vexxhost:Unknown
"""


def register_stand_ins():
    """Magnum finds drivers among the installed packages."""
    package = Path("packages/bed_drivers-0.dist-info").resolve()
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: bed-drivers\nVersion: 0\n")
    (package / "entry_points.txt").write_text(ENTRY_POINTS)
    sys.path.append(str(package.parent))


def show_drivers_by_release():
    """Before Magnum 18 a template has no `driver`, and before 23 it is usually null."""
    from magnum.api.controllers.v1.cluster_template import ClusterTemplate
    from wsme import Unset

    convert = ClusterTemplate.convert_with_links

    def converted(stored):
        template = convert(stored)
        if knob("release") < 23:
            template.driver = Unset if knob("release") < 18 else None
        return template

    ClusterTemplate.convert_with_links = converted


def show_hidden_templates_by_release():
    """Before Magnum 23 anyone can read a hidden template by its id."""
    from magnum.common.context import make_admin_context
    from magnum.db.sqlalchemy.api import Connection

    read = Connection.get_cluster_template_by_uuid

    def read_by_release(database, context, uuid):
        if knob("release") < 23 and not context.is_admin:
            template = read(database, make_admin_context(all_tenants=True), uuid)
            if template.public:
                template.hidden = False
                return template
        return read(database, context, uuid)

    Connection.get_cluster_template_by_uuid = read_by_release


def slow_the_last_step():
    """A deleted cluster's record goes a moment after those of its node groups."""
    from magnum.objects import Cluster

    destroy = Cluster.destroy

    def destroyed(cluster):
        time.sleep(knob("removal_seconds"))
        destroy(cluster)

    Cluster.destroy = destroyed


def reuse_rsa_keys():
    """Making and checking a cluster's four keys is most of the processor time of its creation."""
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    # A prime number of them, so that the same key rarely serves the same purpose again.
    generate, turns = rsa.generate_private_key, itertools.cycle(range(13))
    key_for = functools.cache(lambda _turn, size: generate(65537, size))
    rsa.generate_private_key = lambda public_exponent, key_size, **_: key_for(next(turns), key_size)
    serialization.load_pem_private_key = functools.partial(
        serialization.load_pem_private_key, unsafe_skip_rsa_key_validation=True
    )


class Delayed:
    """A conductor's handler that can fall behind."""

    def __init__(self, handler):
        self.handler = handler

    def __getattr__(self, name):
        method = getattr(self.handler, name)

        def delayed(*args, **kwargs):
            time.sleep(knob("conductor_seconds") if name.startswith(CASTS) else 0)
            MAY_BE_BUSY.set()
            with contextlib.nullcontext() if name == "cluster_create" else STATUSES:
                try:
                    return method(*args, **kwargs)
                finally:
                    MAY_BE_BUSY.set()

        return delayed if name.startswith(("cluster_", "nodegroup_")) else method


def sync_statuses():
    """Magnum's own periodic jobs. That for statuses is fixed at 10 s."""
    from magnum import objects
    from magnum.common.context import make_admin_context
    from magnum.service.periodic import ClusterHealthUpdateJob, ClusterUpdateJob
    from oslo_service.loopingcall import LoopingCallDone

    busy = {"status": [f"{verb}_IN_PROGRESS" for verb in ("CREATE", "UPDATE", "DELETE")]}
    while True:
        # The time-out covers what a request stores while it is still being handled.
        MAY_BE_BUSY.wait(1)
        MAY_BE_BUSY.clear()
        time.sleep(0.2)
        context = make_admin_context(all_tenants=True)
        try:
            with STATUSES:
                machines.advance()
                for cluster in objects.Cluster.list(context, filters=busy):
                    MAY_BE_BUSY.set()
                    with contextlib.suppress(LoopingCallDone):
                        if cluster.stack_id:
                            ClusterHealthUpdateJob(context, cluster).update_health_status()
                    with contextlib.suppress(LoopingCallDone):
                        ClusterUpdateJob(context, cluster).update_status()
        except Exception:
            logging.exception("cannot sync the statuses")


def apply_knobs():
    from magnum.api.controllers import v1, versions
    from magnum.conf import CONF

    CONF.set_override("max_limit", knob("page_size"), "api")
    CONF.set_override("term_of_validity", knob("certificate_days"), "x509")
    versions.CURRENT_MAX_VER = knob("newest_version")
    v1.MAX_VER = versions.Version(None, None, None, knob("newest_version"))


def main():
    register_stand_ins()
    # Magnum's other modules need its settings by the time that they are imported.
    from magnum.common.service import prepare_service

    prepare_service(["magnum", "--config-file", str(Path("magnum.conf").resolve())])
    import capi_helm
    import sqlalchemy
    from magnum.api.app import load_app
    from magnum.common.rpc_service import Service
    from magnum.conf import CONF
    from magnum.db.sqlalchemy.models import Base, JSONEncodedDict, JSONEncodedList

    # Without this, SQLAlchemy compiles every query on clusters and templates anew.
    JSONEncodedDict.cache_ok = JSONEncodedList.cache_ok = True
    capi_helm.install()
    show_drivers_by_release()
    show_hidden_templates_by_release()
    slow_the_last_step()
    reuse_rsa_keys()
    allow_concurrency("magnum.db")
    Base.metadata.create_all(sqlalchemy.create_engine(CONF.database.connection))
    modules = [importlib.import_module(f"magnum.conductor.handlers.{name}") for name in HANDLERS]
    handlers = [Delayed(module.Handler()) for module in modules]
    Service.create(CONF.conductor.topic, "bed", handlers, "magnum-conductor").start()
    in_background(sync_statuses)
    serve("magnum", load_app(), apply_knobs)


if __name__ == "__main__":
    main()
