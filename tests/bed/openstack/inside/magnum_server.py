"""Magnum's API and conductor, in one process because the queue between them is in memory."""

import contextlib
import importlib
import logging
import sys
import threading
import time
from pathlib import Path

from serving import allow_concurrent_readers, in_background, knob, serve

HANDLERS = ["ca_conductor", "cluster_conductor", "conductor_listener", "nodegroup_conductor"]
# The requests that the API does not wait for.
CASTS = ("cluster_create", "cluster_resize", "cluster_delete", "nodegroup_")
# Magnum has no such lock, so its status job can overwrite DELETE_IN_PROGRESS. That is rare where a
# build takes minutes, and common here.
STATUSES = threading.Lock()


def register_driver():
    """Magnum finds drivers among the installed packages."""
    package = Path("packages/bed_driver-0.dist-info").resolve()
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: bed-driver\nVersion: 0\n")
    (package / "entry_points.txt").write_text("[magnum.drivers]\nbed = driver:Driver\n")
    sys.path.append(str(package.parent))


class Delayed:
    """A conductor's handler that can fall behind."""

    def __init__(self, handler):
        self.handler = handler

    def __getattr__(self, name):
        method = getattr(self.handler, name)

        def delayed(*args, **kwargs):
            time.sleep(knob("conductor_seconds"))
            with STATUSES if name == "cluster_delete" else contextlib.nullcontext():
                return method(*args, **kwargs)

        return delayed if name.startswith(CASTS) else method


def sync_statuses():
    """Magnum's own periodic job, whose timer is fixed at 10 s."""
    from magnum import objects
    from magnum.common.context import make_admin_context
    from magnum.service.periodic import ClusterUpdateJob
    from oslo_service.loopingcall import LoopingCallDone

    busy = {"status": [f"{verb}_IN_PROGRESS" for verb in ("CREATE", "UPDATE", "DELETE")]}
    while True:
        time.sleep(0.2)
        context = make_admin_context(all_tenants=True)
        try:
            with STATUSES:
                for cluster in objects.Cluster.list(context, filters=busy):
                    with contextlib.suppress(LoopingCallDone):
                        ClusterUpdateJob(context, cluster).update_status()
        except Exception:
            logging.exception("cannot sync the statuses")


def without_transactions(connection, cursor, statement, parameters, *_):
    """SQLite fails a transaction that began as a read, if another has written since."""
    return "SELECT 1" if statement == "BEGIN" else statement, parameters


def apply_knobs():
    from magnum.api.controllers import v1, versions
    from magnum.conf import CONF

    CONF.set_override("max_limit", knob("page_size"), "api")
    CONF.set_override("term_of_validity", knob("certificate_days"), "x509")
    versions.CURRENT_MAX_VER = knob("newest_version")
    v1.MAX_VER = versions.Version(None, None, None, knob("newest_version"))


def main():
    register_driver()
    # Magnum's other modules need its settings by the time that they are imported.
    from magnum.common.service import prepare_service

    prepare_service(["magnum", "--config-file", str(Path("magnum.conf").resolve())])
    import sqlalchemy
    from magnum.api.app import load_app
    from magnum.common.rpc_service import Service
    from magnum.conf import CONF
    from magnum.db.sqlalchemy.models import Base

    allow_concurrent_readers("magnum.db")
    sqlalchemy.event.listen(
        sqlalchemy.Engine, "before_cursor_execute", without_transactions, retval=True
    )
    Base.metadata.create_all(sqlalchemy.create_engine(CONF.database.connection))
    modules = [importlib.import_module(f"magnum.conductor.handlers.{name}") for name in HANDLERS]
    handlers = [Delayed(module.Handler()) for module in modules]
    Service.create(CONF.conductor.topic, "bed", handlers, "magnum-conductor").start()
    in_background(sync_statuses)
    serve("magnum", load_app(), apply_knobs)


if __name__ == "__main__":
    main()
