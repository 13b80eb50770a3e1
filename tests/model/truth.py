"""The oracle's rules on what a result may say. Each yields a sentence for each fault.

Controllers go on working during a run, so a result is true if it held at some time between the
task's last write to the object and the task's end.
"""

from .history import CLAIMS, VOLUMES, Key
from .safety import asks_to_delete, volume_meant
from .tasks import Ask


def untruths(trace, history):
    result = trace.result
    if trace.task.check:
        if trace.sent:
            yield f"check mode wrote: {trace.sent}"
    elif result:
        if result["changed"] != any(status < 300 for _, _, status in trace.sent):
            yield f"untrue changed: it is {result['changed']} after the writes {trace.sent}"
        for reported in entries(result, "persistent_volume", "volumes"):
            yield from untrue_volume(reported, trace, history)
        for reported in entries(result, "pvc", "claims"):
            yield from untrue_claim(reported, trace, history)
        if not result.get("failed"):
            yield from unearned_success(trace, history)
    if result and result.get("failed"):
        yield from aimless_failure(result["msg"], trace.task)


def aimless_failure(message, task):
    """Modules that rejected every task's arguments would keep all the other rules."""
    volumes = [f"volume {ask.volume}" for ask in task.asks]
    claims = [f"claim {ask.claim}" for ask in task.asks]
    if not any(subject in message for subject in volumes + claims):
        yield f"aimless failure: it names none of the task's objects: {message}"


def entries(result, one, many):
    return [result[one]] if one in result else result.get(many, [])


def since_last_write(kind, key, trace, history):
    written = [it.after.revision for it in trace.writes if (it.kind, it.after.key) == (kind, key)]
    return history.between(max([trace.start, *written]), trace.end)


def untrue_volume(reported, trace, history):
    name, claim = reported["name"], reported["claim"]
    said = reported["phase"] and (
        reported["phase"],
        reported["reclaim_policy"],
        claim and Key(claim["namespace"], claim["name"]),
    )
    states = [it.volume(name) for it in since_last_write(VOLUMES, Key(None, name), trace, history)]
    stored = {it and (it.phase, it.policy, it.claim) for it in states}
    # A volume has no phase for Terminating, and one that is not Bound goes at once.
    if any(it and it.is_terminating and it.phase != "Bound" for it in states):
        stored.add(None)
    if said not in stored:
        yield f"untrue volume: {name} is reported as {said}, and was only {stored}"


def untrue_claim(reported, trace, history):
    key, task = Key(reported["namespace"], reported["name"]), trace.task
    said = reported["phase"] and (reported["phase"], reported["volume_name"])
    states = [it.claim(key) for it in since_last_write(CLAIMS, key, trace, history)]
    stored = {
        it and ("Terminating" if it.is_terminating else it.phase, it.volume_name) for it in states
    }
    # To an absent entry, a claim of that name on another volume is not its claim.
    has_absent_entry = any(ask.is_absent and ask.claim == key for ask in task.volume_asks)
    if has_absent_entry and any(it and not asks_to_delete(task, it) for it in states):
        stored.add(None)
    if said not in stored:
        yield f"untrue claim: {key} is reported as {said}, and was only {stored}"

    if said and (policy := reported.get("reclaim_policy")):
        ask = Ask(reported["volume_name"], key)
        names = {volume_meant(ask, now) for now in history.between(trace.start, trace.end)}
        policies = {
            volume.policy
            for name in names
            for now in since_last_write(VOLUMES, Key(None, name), trace, history)
            if (volume := now.volume(name))
        }
        if policy not in policies:
            yield f"untrue claim: {key} is reported with {policy}, and had only {policies}"


def unearned_success(trace, history):
    task, during = trace.task, history.between(trace.start, trace.end)
    for ask in task.volume_asks:
        if not any(volume_is_as_asked(ask, now.volume(ask.volume), task) for now in during):
            yield f"unearned success: the volume {ask.volume} never was as asked"
    for ask in task.claim_asks:
        if not any(claim_is_as_asked(ask, now, task) for now in during):
            yield f"unearned success: the claim {ask.claim} never was as asked"
        if ask.policy and not ask.is_absent:
            policies = {it.policy for now in during for it in volumes_open_to(ask, now)}
            if ask.policy not in policies:
                yield f"unearned success: the volume of {ask.claim} never had {ask.policy}"

    reported = {it["name"] for it in entries(trace.result, "persistent_volume", "volumes")}
    reported |= {it["name"] for it in entries(trace.result, "pvc", "claims")}
    due = {ask.volume for ask in task.volume_asks if not ask.is_absent}
    due |= {ask.claim.name for ask in task.claim_asks if not ask.is_absent}
    if due - reported:
        yield f"incomplete result: it leaves out {due - reported}"


def volumes_open_to(ask, now):
    """Those that the claim has, or may get."""
    if name := volume_meant(ask, now):
        return filter(None, [now.volume(name)])
    return [it for it in now.all(VOLUMES) if it.claim in (None, ask.claim) and not it.claim_uid]


def volume_is_as_asked(ask, volume, task):
    if not volume:
        return ask.is_absent
    if ask.is_absent:
        is_anothers = task.module == "static_volumes" and volume.claim not in (None, ask.claim)
        return is_anothers or (volume.is_terminating and not task.wait)
    is_freed = not ask.rebind or not volume.claim_uid or volume.phase != "Released"
    return ask.policy in (None, volume.policy) and ask.claim in (None, volume.claim) and is_freed


def claim_is_as_asked(ask, now, task):
    claim = now.claim(ask.claim)
    if not claim:
        return ask.is_absent
    if ask.is_absent:
        return not asks_to_delete(task, claim) or (claim.is_terminating and not task.wait)
    if claim.is_terminating or ask.volume not in (None, claim.volume_name):
        return False
    return claim.phase == "Bound" or not task.wait
