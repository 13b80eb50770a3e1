"""Projects: Resource Manager, Cloud Billing, Service Usage, and Compute's Shared VPC."""

import copy
import re
from dataclasses import dataclass, field

from .clusters import check_labels
from .documents import at, checksum
from .refusal import require

COMPUTE, CONTAINER = "compute.googleapis.com", "container.googleapis.com"
# The service agents that come into being with an API.
AGENTS = {
    COMPUTE: "serviceAccount:{}@cloudservices.gserviceaccount.com",
    CONTAINER: "serviceAccount:service-{}@container-engine-robot.iam.gserviceaccount.com",
}
FROM_THE_START = [f"{it}.googleapis.com" for it in ("bigquery", "logging", "monitoring", "storage")]
PAGE = 3


@dataclass
class Project:
    number: str
    fields: dict
    billing: str = ""
    services: list = field(default_factory=FROM_THE_START.copy)
    host: str = ""
    bindings: list = field(default_factory=list)
    audit: list = field(default_factory=list)


class Projects:
    def __init__(self, operations):
        self.operations, self.all = operations, {}
        # Ids that other customers have, and service agents that IAM has yet to hear of.
        self.taken, self.unheard_of = set(), set()

    def add(self, name, fields=None, **settings):
        fields = {"projectId": name, "displayName": name, "state": "ACTIVE"} | (fields or {})
        self.all[name] = Project(str(1001 + len(self.all)), fields, **settings)
        return self.all[name]

    def number(self, name):
        return self.all[name].number

    def require_service(self, name, service):
        denied = f"Permission denied on resource project {name}."
        is_active = name in self.all and self.all[name].fields["state"] == "ACTIVE"
        require(is_active, denied, "PERMISSION_DENIED", "CONSUMER_INVALID")
        off = f"{service} has not been used in project {name} before or it is disabled."
        require(service in self.all[name].services, off, "PERMISSION_DENIED", "SERVICE_DISABLED")

    def require_network(self, name, host):
        if host != name:
            require(self.all[name].host == host, f"Project {name} is not attached to {host}.")
            granted = {
                (it["role"].rpartition(".")[2], member)
                for it in self.all[host].bindings
                for member in it["members"]
                if "condition" not in it
            }
            apis, gke = (agent.format(self.number(name)) for agent in AGENTS.values())
            needed = {("hostServiceAgentUser", gke), ("networkUser", gke), ("networkUser", apis)}
            denied = "Google Compute Engine: Required 'compute.networks.get' permission."
            require(needed <= granted, denied, "PERMISSION_DENIED")

    def projects_get(self, call, name):
        project = self._project(name)
        own = {"name": f"projects/{project.number}", "etag": checksum(project.fields)}
        return project.fields | own

    def projects_create(self, call):
        name = call.body["projectId"]
        require(re.fullmatch(r"[a-z][-a-z0-9]{4,28}[a-z0-9]", name), "Invalid project id.")
        self._check(call.body)
        is_free = name not in self.taken and name not in self.all
        require(is_free, "Requested entity already exists", "ALREADY_EXISTS")
        self.taken.add(name)
        return self._start("CREATE_PROJECT", name, lambda: self.add(name, call.body))

    def projects_patch(self, call, name):
        fields = self._project(name).fields
        is_fresh = call.body.get("etag") in (None, checksum(fields))
        require(is_fresh, "The etag is out of date.", "ABORTED")
        masked = call.query["updateMask"].split(",")
        require(set(masked) <= {"displayName", "labels"}, "Invalid update mask.")
        self._check(call.body)
        fields |= {key: call.body.get(key, type(fields.get(key, {}))()) for key in masked}
        return self._start("UPDATE_PROJECT", name, lambda: None)

    def projects_move(self, call, name):
        fields, parent = self._project(name).fields, {"parent": call.body["destinationParent"]}
        self._check(parent)
        return self._start("MOVE_PROJECT", name, lambda: fields.update(parent))

    def projects_getIamPolicy(self, call, name):
        project = self._project(name)
        bindings = copy.deepcopy(project.bindings)
        has_conditions = any("condition" in it for it in bindings)
        version = (
            3 if has_conditions and at(call.body, "options.requestedPolicyVersion") == 3 else 1
        )
        for binding in bindings:
            if version == 1 and binding.pop("condition", None):
                binding["role"] += "_withcond_2b17cc25d2cd9e2c54d8"
        policy = {"version": version, "bindings": bindings, "auditConfigs": project.audit}
        return policy | {"etag": checksum(project.bindings)}

    def projects_setIamPolicy(self, call, name):
        project, policy = self._project(name), call.body["policy"]
        is_fresh = policy.get("etag") in (None, checksum(project.bindings))
        require(is_fresh, "There were concurrent policy changes.", "ABORTED")
        bindings = policy.get("bindings", [])
        has_conditions = any("condition" in it for it in bindings + project.bindings)
        require(policy.get("version") == 3 or not has_conditions, "Conditions need version 3.")
        agents = {
            agent.format(it.number)
            for it in self.all.values()
            for service, agent in AGENTS.items()
            if service in it.services
        }
        for member in (member for it in bindings for member in it["members"]):
            exists = member in agents - self.unheard_of or not member.startswith("serviceAccount:")
            require(exists, f"Service account {member.partition(':')[2]} does not exist.")
        project.bindings = bindings
        if "auditConfigs" in call.body.get("updateMask", ""):
            project.audit = policy.get("auditConfigs", [])
        return policy | {"etag": checksum(bindings)}

    def projects_getBillingInfo(self, call, name):
        account = self._project(name).billing
        return {"projectId": name, "billingAccountName": account, "billingEnabled": bool(account)}

    def projects_updateBillingInfo(self, call, name):
        account = call.body.get("billingAccountName", "")
        require(re.fullmatch(r"(billingAccounts/[0-9A-F-]{20})?", account), "Invalid account.")
        self._project(name).billing = account
        return self.projects_getBillingInfo(call, name)

    def services_list(self, call, kind, name):
        assert (kind, call.query["filter"]) == ("projects", "state:ENABLED")
        project, start = self._project(name), int(call.query.get("pageToken", "+/0")[2:])
        parent = f"projects/{project.number}"
        page = [
            {"name": f"{parent}/services/{it}", "parent": parent, "state": "ENABLED"}
            for it in sorted(project.services)[start : start + PAGE]
        ]
        is_last = start + PAGE >= len(project.services)
        return {"services": page, "nextPageToken": "" if is_last else f"+/{start + PAGE}"}

    def services_batchEnable(self, call, kind, name):
        require(2 <= len(call.body["serviceIds"]) <= 20, "A batch has from 2 to 20 services.")
        return self.services_enable(call, kind, name, *call.body["serviceIds"])

    def services_enable(self, call, kind, name, *services):
        project = self._project(name)
        is_paid_for = project.billing or not set(AGENTS) & set(services)
        require(is_paid_for, "Billing must be enabled for activation.", "FAILED_PRECONDITION")

        def enable():
            project.services = sorted({*project.services, *services})

        return self._start("ENABLE_SERVICES", name, enable)

    def operations_get(self, call, name):
        operation = self.operations.all[name]
        shown = {"name": f"operations/{name}", "done": operation.is_done}
        if operation.is_done and operation.failure:
            return shown | {"error": {"code": 9, "message": operation.failure}}
        return shown | ({"response": {}} if operation.is_done else {})

    def projects_getXpnHost(self, call, name):
        self.require_service(name, COMPUTE)
        return {"kind": "compute#project", "name": self.all[name].host}

    def projects_enableXpnResource(self, call, host):
        resource = call.body["xpnResource"]
        require(resource["type"] == "PROJECT", "Invalid type of resource.")
        for name in (host, resource["id"]):
            self.require_service(name, COMPUTE)
        project = self.all[resource["id"]]
        require(project.host in ("", host), "The project is attached to another host.")
        started = self.operations.start("ATTACH", (host,), lambda: setattr(project, "host", host))
        return self.globalOperations_get(call, host, started.name)

    def globalOperations_get(self, call, host, name):
        operation = self.operations.all[name]
        require(operation.target == (host,), f"The resource '{name}' was not found", "NOT_FOUND")
        shown = {"name": name, "status": "DONE" if operation.is_done else "RUNNING"}
        if operation.is_done and operation.failure:
            shown["error"] = {"errors": [{"code": "FORBIDDEN", "message": operation.failure}]}
        return shown

    def _project(self, name):
        named = [it for key, it in self.all.items() if name in (key, it.number)]
        require(named, "The caller does not have permission", "PERMISSION_DENIED")
        return named[0]

    def _start(self, kind, name, effect):
        return self.operations_get(None, self.operations.start(kind, (name,), effect).name)

    @staticmethod
    def _check(fields):
        check_labels(fields.get("labels", {}))
        parent = fields.get("parent", "folders/1")
        require(re.fullmatch(r"(folders|organizations)/\d+", parent), "Invalid parent.")
