"""Every case. A module or role joins all the conformance tests by adding one."""

from . import data, gke, kubernetes, magnum, nfs, objects, openshift, powervs, snapshots

FAMILIES = [kubernetes, data, nfs, snapshots, objects, magnum, gke, powervs, openshift]
CASES = [case for family in FAMILIES for case in family.CASES]
WRITING = [case for case in CASES if case.changes and not case.is_role]
