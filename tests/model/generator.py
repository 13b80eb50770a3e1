"""Chooses each step by the state that the cluster is in, so as to reach the dangerous ones."""

import functools

from .history import Key
from .outside import CONTROLLERS, claim_name
from .runner import MOMENTS, WAITING, Interruption
from .tasks import Ask, Task

COLOURS = ["red", "blue"]


class Event(functools.partial):
    def __str__(self):
        return " ".join([self.func.__name__, *map(str, self.args)])


class Generator:
    """A step is an Event, or a Task with its Interruption, if any."""

    def __init__(self, random, site, outside):
        self.random, self.site, self.outside = random, site, outside
        self.name = COLOURS[0]

    def next_step(self):
        # It takes several steps on one volume to get anywhere.
        if self.chance(0.15):
            self.name = self.other_colour()
        self.now = self.site.history.latest()
        volume = self.now.volume(self.name)
        self.own_claim = Key(self.site.namespace, claim_name(self.name))
        self.claim = (volume and volume.claim) or self.own_claim
        tenant, pods = self.now.tenant(volume), self.now.pods_using(self.claim)
        is_controlled = self.claim in self.outside.scaled_up

        if not volume:
            likely = {self.fresh_start: 9, self.provision: 3, self.lone_volume: 4}
        elif not volume.claim_uid:
            likely = {self.lone_claim: 8, self.provision: 2, self.exposure: 2}
        elif not tenant:
            likely = {self.fresh_start: 4, self.provision: 4, self.removal: 3, self.rescue: 2}
        elif tenant.is_terminating:
            likely = {self.rescue: 14} if volume.policy == "Delete" else {self.fresh_start: 8}
        elif is_controlled and all(pod.is_terminating for pod in pods):
            likely = {self.claim_removal: 10, self.pod_event: 2}
        elif not pods:
            likely = {self.new_user: 9, self.removal: 4}
            likely[self.exposure] = 5 if volume.policy == "Retain" else 0
        elif volume.policy == "Retain":
            likely = {self.exposure: 7, self.restart: 2}
        else:
            likely = {self.mistake: 6, self.restart: 6 if is_controlled else 1}
        return self.pick({self.any_task: 4, self.any_event: 1} | likely)()

    def fresh_start(self):
        policy = self.pick({"Delete": 5, "Retain": 1})
        return Event(self.outside.start_afresh, self.name, self.own_claim, policy)

    def exposure(self):
        if self.chance(0.3):
            return Event(self.outside.set_policy_to_delete, self.name)
        return self.task(self.any_module(), self.ask(policy="Delete"))

    def mistake(self):
        return Event(self.outside.delete_claim, self.claim)

    def new_user(self):
        if self.chance(0.3):
            return Event(self.outside.start_bare_pod, self.claim)
        return Event(self.outside.start_controller, self.claim, self.random.choice(CONTROLLERS))

    def restart(self):
        stop = self.pick({self.outside.begin_to_stop_pods: 2, self.outside.stop_pods: 1})
        return Event(stop, self.claim)

    def pod_event(self):
        outside = self.outside
        weights = {
            outside.begin_to_stop_pods: 1,
            outside.stop_pods: 2,
            outside.end_pods: 2,
            outside.let_pods_return: 2,
            outside.scale_to_zero: 2,
            outside.remove_controller: 1,
        }
        return Event(self.pick(weights), self.claim)

    def any_event(self):
        return self.pick({self.pod_event: 3, self.new_user: 1, self.mistake: 1})()

    def provision(self):
        ask = self.ask(claim=self.some_claim(), policy=self.any_policy(), rebind=self.chance(0.6))
        return self.task(self.any_module(), ask)

    def lone_volume(self):
        ask = self.ask(policy=self.pick({"Delete": 2, "Retain": 1}))
        return self.task(
            "persistent_volume", ask._replace(claim=self.pick({self.claim: 2, None: 1}))
        )

    def lone_claim(self):
        return self.task("pvc", self.ask(policy=self.any_policy()))

    def rescue(self):
        if self.chance(0.5):
            ask = self.ask(claim=self.some_claim(), policy="Retain", rebind=True)
            return self.task(self.pick({"persistent_volume": 3, "static_volumes": 1}), ask)
        return self.task(self.any_module(), self.ask(policy="Retain", is_absent=self.chance(0.6)))

    def claim_removal(self):
        module = self.pick({"pvc": 2, "static_volumes": 1})
        return self.task(module, self.ask(is_absent=True, policy=self.pick({None: 3, "Retain": 1})))

    def removal(self):
        ask = self.ask(claim=self.some_claim(), is_absent=True, policy=self.any_policy())
        return self.task(self.any_module(), ask)

    def move(self):
        """The claim leaves its volume for the other one."""
        old = self.ask(is_absent=True, policy=self.any_policy())
        new = self.ask(volume=self.other_colour(), rebind=self.chance(0.5))
        return self.task("static_volumes", old, new)

    def two_pairs(self):
        colour = self.other_colour()
        claims = {self.name: self.own_claim, colour: Key(self.site.namespace, claim_name(colour))}
        asks = [
            self.ask(name, claim, is_absent=self.chance(0.5), policy=self.any_policy())
            for name, claim in claims.items()
        ]
        return self.task("static_volumes", *asks)

    def any_task(self):
        return self.pick({self.provision: 4, self.removal: 5, self.move: 1, self.two_pairs: 1})()

    def ask(self, volume=None, claim=None, **options):
        name = volume or self.name
        found = self.now.volume(name)
        path = found.path if found else self.site.new_disk()
        return Ask(name, claim or self.claim, path=path, **options)

    def task(self, module, *asks):
        asks = [self.as_given_to(module, ask) for ask in asks]
        task = Task(module, asks, wait=self.chance(0.7), check=self.chance(0.1))
        if self.chance(0.3):
            return task, None
        if self.now.pods_using(self.claim) and self.chance(0.5):
            # The end of its pods is what a waiting task most often waits for.
            return task, Interruption(WAITING, Event(self.outside.stop_pods, self.claim))
        event = self.pick(
            {self.any_event(): 3, Event(self.outside.lose_claim, self.claim): 3, None: 2}
        )
        return task, Interruption(self.random.choice(MOMENTS), event)

    def as_given_to(self, module, ask):
        """Without some of the options that the module can do without."""
        if module == "pvc":
            volume = self.pick({None: 3, ask.volume: 2})
            return ask._replace(volume=volume, force=ask.is_absent and self.chance(0.2))
        if module == "persistent_volume" and not ask.rebind:
            is_bare = ask.is_absent or (self.now.volume(ask.volume) and self.chance(0.5))
            return ask._replace(claim=None, path=None) if is_bare else ask
        return ask

    def some_claim(self):
        namesake = Key(self.site.other_namespace, self.own_claim.name)
        sibling = Key(self.site.namespace, claim_name(self.other_colour()))
        return self.random.choices([self.claim, self.own_claim, namesake, sibling], [6, 1, 3, 1])[0]

    def any_module(self):
        return self.random.choice(["pvc", "persistent_volume", "static_volumes"])

    def any_policy(self):
        return self.pick({None: 2, "Retain": 2, "Delete": 1})

    def other_colour(self):
        return next(colour for colour in COLOURS if colour != self.name)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]
