"""Small definitions of each kind, as a user would write them."""

from ..bed.custom_resources import ANY_FIELDS


def manifest(api_version, kind, name, metadata=None, **fields):
    metadata = ({"name": name} if name else {}) | (metadata or {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config_map(name, metadata=None, **data):
    return manifest("v1", "ConfigMap", name, metadata, data=data or {"a": "1"})


def secret(name, metadata=None, **fields):
    return manifest("v1", "Secret", name, metadata, **fields)


def namespace(name, **metadata):
    return manifest("v1", "Namespace", name, metadata)


def service(name, *ports):
    return manifest("v1", "Service", name, spec={"selector": {"app": name}, "ports": list(ports)})


def claim(name, metadata=None, **spec):
    usual = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return manifest("v1", "PersistentVolumeClaim", name, metadata, spec=usual | spec)


def container(name="app", image="app:1", **fields):
    return {"name": name, "image": image, **fields}


def pod_spec(*containers, **fields):
    return {"containers": list(containers or [container()]), **fields}


def pod(name, *containers, metadata=None, **fields):
    return manifest("v1", "Pod", name, metadata, spec=pod_spec(*containers, **fields))


def workload(kind, name, *containers, metadata=None, pod=None, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(*containers, **pod or {})}
    spec |= {"selector": {"matchLabels": {"app": name}}, "template": template}
    return manifest("apps/v1", kind, name, metadata, spec=spec)


def deployment(name, *containers, **spec):
    return workload("Deployment", name, *containers, **spec)


def job(name, *containers, metadata=None, pod=None, **spec):
    template = {"spec": pod_spec(*containers, restartPolicy="Never", **pod or {})}
    spec = {"backoffLimit": 0, "template": template} | spec
    return manifest("batch/v1", "Job", name, metadata, spec=spec)


def crd(group, kind="Widget", scope="Namespaced", **version):
    plural = f"{kind.lower()}s"
    served = {"name": "v1", "served": True, "storage": True}
    served |= {"schema": {"openAPIV3Schema": ANY_FIELDS}} | version
    spec = {"group": group, "scope": scope, "names": {"plural": plural, "kind": kind}}
    spec["versions"] = [served]
    name = f"{plural}.{group}"
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)


def widget(group, name, metadata=None, kind="Widget", **fields):
    return manifest(f"{group}/v1", kind, name, metadata, **fields)


def conditions(**statuses):
    return [
        {"type": kind, "status": str(status), "reason": "Because", "message": f"{kind} says so."}
        for kind, status in statuses.items()
    ]
