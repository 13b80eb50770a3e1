"""Every case. A module or role joins all the conformance tests by adding one."""

from . import gke, kubernetes, magnum, nfs, openshift, powervs

CASES = [*kubernetes.CASES, *nfs.CASES, *magnum.CASES, *gke.CASES, *powervs.CASES, *openshift.CASES]
WRITING = [case for case in CASES if case.changes and not case.is_role]
