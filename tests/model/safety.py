"""The oracle's rules on what may be lost. Each yields a sentence for each fault."""

from .history import CLAIMS, VOLUMES


class Wishes:
    """What the tasks and the outside have asked for, whatever the modules made of it."""

    def __init__(self):
        self.unwanted_claims = set()
        self._policies = []

    def note_policy(self, volume, policy, revision):
        self._policies.append((revision, volume, policy))

    def note_task(self, trace, history):
        if trace.task.check:
            return
        for now in history.between(trace.start, trace.end):
            for ask in trace.task.asks:
                if ask.policy == "Delete":
                    self.note_policy(volume_meant(ask, now), "Delete", trace.start)
            claims = now.all(CLAIMS)
            self.unwanted_claims |= {it.uid for it in claims if asks_to_delete(trace.task, it)}
        for volume in volumes_to_protect(trace, history):
            self.note_policy(volume.key.name, "Retain", trace.start)

    def allow_erasing(self, volume):
        policies = [
            policy
            for revision, name, policy in self._policies
            if name == volume.key.name and revision <= volume.revision
        ]
        return policies[-1:] == ["Delete"] and volume.claim_uid in self.unwanted_claims


def volume_meant(ask, now):
    claim = now.claim(ask.claim)
    # The controller binds the volume first, and the claim names it a moment later.
    bound = [it.key.name for it in now.all(VOLUMES) if claim and it.claim_uid == claim.uid]
    return ask.volume or next(iter(bound), claim and claim.volume_name)


def asks_to_delete(task, claim):
    """A task that names a volume does not mean a claim on another one."""
    return [
        ask
        for ask in task.claim_asks
        if ask.is_absent and ask.claim == claim.key
        if ask.volume in (None, claim.volume_name) or not claim.volume_name
    ]


def volumes_to_protect(trace, history):
    """Those for which the task gave Retain, and had the time to store it."""
    had_time_until = trace.waiting_since or (trace.result and trace.end)
    if trace.task.check or not had_time_until:
        return
    before, later = history.at(trace.start), history.at(had_time_until)
    deleted = {it.after.uid for it in trace.writes if it.method == "DELETE"}
    for ask in trace.task.asks:
        volume = before.volume(volume_meant(ask, before))
        claim = before.tenant(volume)
        if ask.policy != "Retain" or not claim or {volume.phase, claim.phase} != {"Bound"}:
            continue
        is_its_own = trace.task.module == "persistent_volume" or claim.key == ask.claim
        if is_its_own and (later.tenant(volume) or claim.uid in deleted):
            yield volume


def lost_files(site, wishes):
    erased = site.newly_erased_disks()
    if erased:
        site.history.mark()
    for path in erased:
        versions = [it for it in site.history.versions(VOLUMES) if it.path == path]
        if not any(it.is_being_erased and wishes.allow_erasing(it) for it in versions):
            yield f"data lost: nobody asked to erase the file in {path}"


def missing_protection(trace, history):
    for volume in volumes_to_protect(trace, history):
        states = [it.volume(volume.key.name) for it in history.between(trace.start, trace.end)]
        if [it for it in states if it and it.uid == volume.uid][-1].policy != "Retain":
            yield f"unprotected: the task gave Retain, and the Bound volume {volume.key} has Delete"


def harmful_writes(trace, history):
    for write in trace.writes:
        # A write that changes nothing returns an old revision.
        if write.after.revision > trace.start:
            judge = harm_to_claim if write.kind == CLAIMS else harm_to_volume
            yield from judge(write, trace, history)


def harm_to_claim(write, trace, history):
    claim, task = write.after, trace.task
    if write.method != "DELETE":
        return
    asks = asks_to_delete(task, claim)
    if not asks:
        phases = {it.phase for it in history.versions(CLAIMS) if it.uid == claim.uid}
        is_made_anew = any(it.claim == claim.key and not it.is_absent for it in task.claim_asks)
        if "Bound" in phases or not is_made_anew:
            yield f"not asked for: deleted the claim {claim.key}"
    elif not any(ask.force for ask in asks):
        # No task can know of a user that comes after its last look.
        so_far = history.between(trace.start, claim.revision)
        if all(now.pods_using(claim.key) for now in so_far):
            yield f"in use: deleted the claim {claim.key}, which a pod uses"
        elif claim.key in trace.controlled:
            yield f"in use: deleted the claim {claim.key}, whose pod a controller will bring back"


def harm_to_volume(write, trace, history):
    after, task = write.after, trace.task
    then = history.at(after.revision - 1)
    before = then.volume(after.key.name)
    asks = [ask for ask in task.asks if volume_meant(ask, then) == after.key.name]
    if after.policy == "Delete" and not (before and before.policy == "Delete"):
        owners = [None, *(ask.claim for ask in task.claim_asks)]
        if not any(ask.policy == "Delete" for ask in task.asks):
            yield f"not asked for: gave the volume {after.key} the policy Delete"
        elif task.claim_asks and after.claim not in owners:
            yield f"another's: gave Delete to the volume {after.key} of {after.claim}"
        elif after.is_being_erased and not any(ask.is_absent for ask in task.asks):
            yield f"data lost: gave the Released volume {after.key} the policy Delete"
    if not before:
        return
    if write.method == "DELETE":
        if task.module == "pvc" or not any(ask.is_absent for ask in asks):
            yield f"not asked for: deleted the volume {after.key}"
        elif then.tenant(before):
            yield f"in use: deleted the volume {after.key}, which is Bound to {before.claim}"
        elif task.module == "static_volumes" and before.claim not in (None, asks[0].claim):
            yield f"another's: deleted the volume {after.key}, which belongs to {before.claim}"
    elif before.claim_uid and (before.claim, before.claim_uid) != (after.claim, after.claim_uid):
        may_take = any(ask.rebind for ask in asks) and not then.tenant(before)
        if not may_take:
            yield f"another's: took the volume {after.key} from {before.claim}"
