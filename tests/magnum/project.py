"""One test's part of the cloud: a project, and ways to put things there as others would."""

import contextlib
import json
import secrets
from urllib.error import HTTPError

from ..bed.openstack.cloud import http
from ..bed.processes import until
from ..sites import ModuleRunner

SMALL, LARGE = "g4.cores2.ram4.disk20", "g4.cores4.ram8.disk20"
# Their names do not give their versions away.
OLD_IMAGE, NEW_IMAGE = "ubuntu-autumn", "ubuntu-winter"
OLD_VERSION, NEW_VERSION = "v1.31.4", "v1.32.1"
TEMPLATE = {
    "coe": "kubernetes",
    "image_id": OLD_IMAGE,
    "flavor_id": SMALL,
    "master_flavor_id": SMALL,
    "external_network_id": "wan-transport-eqiad",
    "labels": {"kube_tag": OLD_VERSION, "runtime": "containerd"},
}
NEXT = {"image_id": NEW_IMAGE, "labels": TEMPLATE["labels"] | {"kube_tag": NEW_VERSION}}
COREOS = {"image_id": "Fedora-CoreOS-38"}
# The Magnum release for each driver, and what its templates have. Only capi-helm is the real one.
DRIVERS = {
    "capi-helm": (23, {}),
    "vexxhost": (23, {"driver": "k8s_cluster_api_ubuntu"}),
    "heat": (20, COREOS),
    "heat-17": (17, COREOS),
    "unknown": (23, {"driver": "k8s_other_v1"}),
}
CLUSTER = {"name": "shop", "cluster_template": "v1"}
VOLATILE = {"id", "created_at", "updated_at", "links", "stack_id", "cluster_id"}


class Project(ModuleRunner):
    def __init__(self, cloud, folder, auth=None):
        self.cloud, self.folder, self.requests = cloud, folder, cloud.requests
        self.auth = auth or cloud.add_project(f"test-{secrets.token_hex(4)}")
        self.token = cloud.token(self.auth)
        self.secrets = [self.auth["password"], "gAAAA", "PRIVATE KEY", "client-key-data"]
        clouds_yaml = folder / f"{self.auth['username']}.yaml"
        clouds_yaml.write_text(json.dumps({"clouds": {"bed": {"auth": self.auth}}}))
        self.connection = {"OS_CLIENT_CONFIG_FILE": str(clouds_yaml), "OS_CLOUD": "bed"}
        self.authority = cloud.authority
        self.template, self.next_template = TEMPLATE, TEMPLATE | NEXT

    def use(self, driver):
        release, fields = DRIVERS[driver]
        self.cloud.set(release=release)
        self.template, self.next_template = TEMPLATE | fields, TEMPLATE | NEXT | fields

    def clear(self):
        self.cloud.reset()

    def contents(self):
        names = {it["uuid"]: name for name, it in self.templates().items()}
        templates = self.api("GET", "clustertemplates/detail")["clustertemplates"]
        found = [it for it in templates if not it["public"]]
        for cluster in self.clusters():
            found.append(cluster | {"template": names.get(cluster["cluster_template_id"])})
            with contextlib.suppress(HTTPError):
                path = f"clusters/{cluster['uuid']}/nodegroups"
                found += [
                    self.api("GET", f"{path}/{it['uuid']}")
                    for it in self.api("GET", path)["nodegroups"]
                ]
        files = [{"file": it.name, "mode": it.stat().st_mode} for it in self.folder.iterdir()]
        return files + [{key: it[key] for key in it.keys() - VOLATILE} for it in found]

    def api(self, method, path, body=None):
        version = f"container-infra {self.cloud.knobs['newest_version']}"
        headers = {"X-Auth-Token": self.token, "OpenStack-API-Version": version}
        return http(method, f"{self.cloud.url('magnum')}/v1/{path}", body, **headers)[0]

    @property
    def id(self):
        return self.cloud.keystone("GET", f"projects?name={self.auth['project_name']}")["projects"][
            0
        ]["id"]

    def application_credential(self, **fields):
        (user,) = self.cloud.keystone("GET", f"users?name={self.auth['username']}")["users"]
        path, kind = f"users/{user['id']}/application_credentials", "application_credential"
        made = self.cloud.keystone("POST", path, {kind: {"name": "ci"} | fields}, self.auth)[kind]
        return {"auth_url": self.cloud.auth_url} | {
            f"{kind}_{it}": made[it] for it in ("id", "name", "secret")
        }

    def cli(self, *words):
        return self.cloud.cli("coe", *words, **self.connection)

    def clusters(self):
        def listed():
            # Magnum answers 400 while a cluster has no node groups.
            with contextlib.suppress(HTTPError):
                return self.api("GET", "clusters/detail")

        return until(listed, "the list of clusters")["clusters"]

    def cluster(self):
        (only,) = self.clusters()
        return only

    def templates(self):
        own = [
            it for it in self.api("GET", "clustertemplates")["clustertemplates"] if not it["public"]
        ]
        return {template["name"]: template for template in own}

    def group(self, name):
        return self.api("GET", f"clusters/shop/nodegroups/{name}")

    def release(self):
        """The values with which capi-helm last ran Helm."""
        name = self.group("default-master")["stack_id"]
        return json.loads((self.cloud.folder / f"releases/{name}.json").read_text())

    def built(self, group="default-worker"):
        """The `servers` that a stand-in driver has for the group, and their `version`."""
        file = self.cloud.folder / f"servers/{self.cluster()['uuid']}.json"
        return json.loads(file.read_text())[group]

    def resize(self, count, group="default-worker", ending="UPDATE_IN_PROGRESS"):
        self.api("POST", "clusters/shop/actions/resize", {"node_count": count, "nodegroup": group})
        until(lambda: self.group(group)["status"] == ending, ending)
        self.await_status(ending)

    def add_template(self, name="v1", **fields):
        return self.api("POST", "clustertemplates", self.template | {"name": name} | fields)["uuid"]

    def add_next_template(self, **fields):
        return self.add_template("v2", **self.next_template | fields)

    def add_cluster(self, name="shop", template=None, ending="CREATE_COMPLETE", **fields):
        template = template or self.templates().get("v1", {}).get("uuid") or self.add_template()
        body = {"name": name, "cluster_template_id": template} | fields
        uuid = self.api("POST", "clusters", body)["uuid"]
        self.await_status(ending, uuid)
        return uuid

    def add_failed_cluster(self):
        self.cloud.set(endings={"CREATE": "CREATE_FAILED"})
        uuid = self.add_cluster(ending="CREATE_FAILED")
        self.cloud.set(endings={})
        return uuid

    def add_group(self, name="batch", **fields):
        self.api("POST", "clusters/shop/nodegroups", {"name": name} | fields)

        def statuses():
            groups = self.api("GET", "clusters/shop/nodegroups")["nodegroups"]
            return {group["name"]: group["status"] for group in groups}

        until(lambda: statuses().get(name) == "CREATE_COMPLETE", name)
        self.await_status("UPDATE_COMPLETE")

    def await_status(self, status, uuid=None):
        def is_there():
            return any(
                it["status"] == status and uuid in (None, it["uuid"]) for it in self.clusters()
            )

        until(is_there, status)

    def writes(self, module, **args):
        """Runs the module, and returns its result and the writes that it sent."""
        with self.requests() as so_far:
            return self.run(module, **args), [request for request in so_far() if request.is_write]

    def start_waiting(self, module, **args):
        """Returns once the module has polled a cluster a few times."""
        with self.requests() as so_far:
            run = self.start(module, **args)

            def polls():
                return sum(request.path.endswith("/nodegroups") for request in so_far())

            until(lambda: not run.is_running or polls() > 4, "the module to wait")
        assert run.is_running, run.result()
        return run
