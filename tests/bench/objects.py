"""Any object, with the module k8s: one as a task, and a whole manifest."""

import json

import yaml

from ..bed.processes import until
from ..bed.programs import program
from ..objects.manifests import config_map, crd, deployment, secret, service
from .claims import K8S
from .figures import OURS, Row
from .stage import kubernetes

CRDS = 300
UNCHANGED = Row("An unchanged Deployment, as a task", K8S, least_ratio=20)
CROWDED = Row(f"The same, beside {CRDS} CRDs", K8S, least_ratio=20)
CUSTOM = Row("An unchanged custom object there", K8S, least_ratio=20)
MANIFEST = Row("A manifest of 200 unchanged objects", "kubectl apply", least_ratio=1)
MEMORY = Row("Peak memory, one object", K8S, "MB", most=20)


def app(name):
    return [
        deployment(name, replicas=0),
        service(name, {"port": 80}),
        config_map(name),
        secret(name, data={"a": "Yg=="}),
    ]


def race_one(arena, figures, row, site, definition):
    args = {"namespace": site.namespace, "definition": definition}
    arena.play(site, [{"slipway.infra.k8s": args | {"wait": True}}], changes=True)
    makers = {OURS: lambda: {"slipway.infra.k8s": args}, K8S: lambda: {K8S: args}}
    arena.race_tasks(figures, row, site, makers)
    return args


def objects(arena, figures, round_trip):
    with kubernetes(arena, round_trip) as site:
        race_one(arena, figures, UNCHANGED, site, deployment("a", replicas=0))
        groups = [f"group{it}.example.com" for it in range(CRDS // 10)]
        for group in groups:
            for kind in (crd(group, f"Kind{it}") for it in range(10)):
                site.api.objects("customresourcedefinitions").create(
                    kind["metadata"]["name"], spec=kind["spec"]
                )
        until(lambda: groups[-1] in json.dumps(site.api.request("GET", "/apis")), "the kinds")
        args = race_one(arena, figures, CROWDED, site, deployment("b", replicas=0))
        custom = {"apiVersion": f"{groups[0]}/v1", "kind": "Kind0", "metadata": {"name": "a"}}
        race_one(arena, figures, CUSTOM, site, custom | {"spec": {"a": 1}})

        (args_file := site.folder / "args.json").write_text(json.dumps(args))
        for _ in range(arena.rounds):
            figures.add(MEMORY, OURS, arena.command(site, arena.binary("k8s"), args_file)[2])
            figures.add(MEMORY, K8S, arena.peak_of_python_module(site, {K8S: args}))


def manifest(arena, figures, round_trip):
    """Each side applies the same file to a namespace of its own."""
    with kubernetes(arena, round_trip) as site:
        file, args_file = site.folder / "apps.yml", site.folder / "args.json"
        file.write_text(yaml.safe_dump_all(it for count in range(50) for it in app(f"app{count}")))
        args = {"namespace": site.namespace, "src": str(file), "apply": True}
        site.api.objects("namespaces").create(site.new_namespace)
        ours = [arena.binary("k8s"), args_file]
        theirs = [program("kubectl"), "apply", "-n", site.new_namespace, "-f", file]
        arena.command(site, *theirs)
        args_file.write_text(json.dumps(args | {"wait": True}))
        arena.command(site, *ours)
        args_file.write_text(json.dumps(args))
        for _ in range(arena.rounds):
            printed, sample, _ = arena.command(site, *ours)
            results = json.loads(printed)["result"]["results"]
            assert [it["changed"] for it in results] == [False] * 200
            figures.add(MANIFEST, OURS, sample)
            printed, sample, _ = arena.command(site, *theirs)
            assert printed.count(" unchanged\n") == 200
            figures.add(MANIFEST, MANIFEST.peer, sample)
