"""What a role costs beyond its modules."""

import resource

from ..playbooks import role_play
from .figures import OURS, Row, Sample
from .stage import kubernetes

ENTRIES = 1_000
ROW = Row("Processor time of the role static_volumes, 1,000 entries in check mode", "", most=2000)


def spent_by_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def static_volumes(arena, figures, round_trip):
    if round_trip:
        return
    volumes = {
        f"data-{count}": {"size": "1Gi", "nfs": {"server": "files", "path": f"/exports/{count}"}}
        for count in range(ENTRIES)
    }
    with kubernetes(arena, round_trip) as site:
        variables = {"volumes": volumes, "namespace": site.namespace}
        playbook = role_play(site.folder, "static_volumes", variables)
        for _ in range(arena.rounds):
            before = spent_by_children()
            process = arena.ansible.run("ansible-playbook", playbook, "--check", **site.connection)
            assert process.returncode == 0, process.stdout + process.stderr
            assert "changed=1 " in process.stdout
            figures.add(ROW, OURS, Sample(spent_by_children() - before))
