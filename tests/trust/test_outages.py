"""Servers that hang or are stood in for by a load balancer, and writes that are overtaken."""

import time

from ..bed.interceptor import Exchange, Interceptor
from ..bed.processes import until
from ..kubernetes.site import DRIVER
from ..kubernetes.test_watches import CLAIM
from ..magnum.project import CLUSTER
from ..playbooks import play


def through(site, proxy, module, **args):
    return site.start(module, environment=site.connection | proxy.variables, **args)


def before_the_first(method, interfere):
    """Treats every request normally, but lets someone else act just before one."""
    done = []

    def treat(exchange):
        if exchange.seen.method == method and not done:
            done.append(interfere() or True)
        exchange.forward()

    return treat


def test_a_hung_server_or_plugin_ends_the_run_at_its_time_out(k8s, magnum):
    """Side by side, since each takes its whole time."""
    k8s.add_class("fast")
    config = k8s.cluster.kubeconfig_for()
    config["users"][0]["user"] = {"exec": {"command": "sleep", "args": ["600"]}}
    stuck_plugin = k8s.start("pvc_info", kubeconfig=config, clock_speed=10)

    def hang_at_writes(exchange):
        exchange.hang() if exchange.seen.is_write else exchange.forward()

    with (
        Interceptor(k8s.authority, hang_at_writes) as slow,
        Interceptor(magnum.authority, Exchange.hang) as dead,
    ):
        writing = through(k8s, slow, "pvc", clock_speed=8, **CLAIM)
        through(magnum, dead, "magnum_cluster_info", api_timeout=1).fails("no whole reply")
        writing.fails("Cannot create claim", "40 s passed", "safe to run again", changed=True)
    stuck_plugin.fails("sleep has not finished in 60 s")


def test_a_wait_ends_at_its_time_out_although_the_server_hangs(k8s):
    k8s.add_class("fast")
    waiting = k8s.start_waiting("pvc", wait_timeout=3, **CLAIM)
    with k8s.cluster.api_server.paused():
        waiting.fails("after 3 s (wait_timeout)", changed=True)


def test_a_load_balancers_page_is_named_and_not_quoted(k8s, magnum):
    for status in (200, 404, 502):
        with Interceptor(k8s.authority, lambda it, status=status: it.answer(status)) as proxy:
            runs = [through(k8s, proxy, "pvc", name="data", state="absent")]
            runs += [through(magnum, proxy, "magnum_cluster", name="shop", state="absent")]
            for run in runs:
                assert "Please sign in" not in run.fails("Check the address")["msg"]


def test_retry_after_is_kept_to_unless_it_is_too_long(k8s):
    times = []

    def throttle(exchange):
        times.append(time.monotonic())
        exchange.answer(429, **{"Retry-After": [1, 3600][exchange.number]})

    with Interceptor(k8s.authority, throttle) as proxy:
        through(k8s, proxy, "pvc_info").fails("429")
    first, second = times
    assert second - first >= 1


def test_a_wait_for_magnum_outlasts_an_outage(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    spoilt = range(6, 18)

    def outage(exchange):
        exchange.answer(503) if exchange.number in spoilt else exchange.forward()

    with Interceptor(magnum.authority, outage) as proxy:
        waiting = through(magnum, proxy, "magnum_cluster", **CLUSTER)
        until(lambda: len(proxy.seen) > spoilt.stop or not waiting.is_running, "the outage to end")
        magnum.cloud.set(held=False)
        assert waiting.succeeds()["cluster"]["status"] == "CREATE_COMPLETE"


def test_a_volume_that_is_bound_just_before_its_delete_stays(k8s):
    k8s.add_volume("disk")
    k8s.await_phase(k8s.volumes, "disk", "Available")

    def bind():
        k8s.add_claim("data", volumeName="disk")
        k8s.await_phase(k8s.volumes, "disk", "Bound")

    with Interceptor(k8s.authority, before_the_first("DELETE", bind)) as proxy:
        through(k8s, proxy, "persistent_volume", name="disk", state="absent").fails("data")
    assert "deletionTimestamp" not in k8s.volumes.get("disk")["metadata"]


def test_a_claim_that_is_made_anew_just_before_its_delete_is_judged_anew(k8s):
    k8s.add_claim("data", volumeName="old")

    def make_anew():
        k8s.claims.purge("data")
        k8s.add_claim("data", volumeName="new")

    with Interceptor(k8s.authority, before_the_first("DELETE", make_anew)) as proxy:
        through(k8s, proxy, "pvc", name="data", volume_name="old", state="absent").fails("new")
    assert "deletionTimestamp" not in k8s.claims.get("data")["metadata"]


def test_an_edit_just_before_a_replacement_is_carried_over(k8s):
    k8s.add_class("fast")
    edit = before_the_first("DELETE", lambda: k8s.classes.patch("fast", mountOptions=["hard"]))
    with Interceptor(k8s.authority, edit) as proxy:
        args = {"name": "fast", "parameters": {"a": "b"}, "replace": True}
        assert through(k8s, proxy, "storage_class", **args).succeeds()["changed"]
    (only,) = k8s.classes.list()
    assert (only["mountOptions"], only["parameters"]) == (["hard"], {"a": "b"})


def test_a_replacement_killed_after_its_delete_loses_nothing(k8s):
    k8s.add_class("fast", default=True)

    def kill_after_the_delete(exchange):
        if exchange.seen.method != "DELETE":
            return exchange.forward()
        exchange.carry_out()
        run.process.kill()
        return exchange.reset()

    with Interceptor(k8s.authority, kill_after_the_delete) as proxy:
        run = through(k8s, proxy, "storage_class", name="fast", parameters={"a": "b"}, replace=True)
        assert run.result(may_be_killed=True) is None
    assert k8s.classes.names() == ["slipway-backup.fast"]
    found = k8s.run("storage_class", name="fast")["storage_class"]
    assert (found["provisioner"], found["parameters"], found["default"]) == (
        DRIVER,
        {"a": "b"},
        True,
    )
    assert k8s.classes.names() == ["fast"]


def test_of_twenty_forks_one_reports_the_claim(k8s, ansible):
    k8s.add_volume("disk")
    task = {"slipway.infra.pvc": {"name": "data", "size": "1Gi", "volume_name": "disk"}}
    playbook = play(k8s.folder, hosts="all", connection="local", tasks=[task])
    hosts = "".join(f"host{number}," for number in range(20))
    process = ansible.play(playbook, "--forks=20", f"--inventory={hosts}", **k8s.connection)
    assert process.returncode == 0, process.stdout
    assert sorted(result["changed"] for result in process.results) == [False] * 19 + [True]
