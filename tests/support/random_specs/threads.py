"""Two real threads on one machine. Only the one that has the baton runs."""

import threading
from functools import partial

from transitions.extensions import LockedMachine

from .world import World
from .writing import TRIGGERS

LONGEST_QUEUE = 3


class Race:
    """The thread with the baton draws who has it next."""

    def __init__(self, program, random, triggers):
        self.random, self.triggers_left = random, triggers
        self.batons = [threading.Semaphore(0), threading.Semaphore(0)]
        self.running, self.alive, self.under_way = 0, [0, 1], 0
        self.switch_chance = random.choice((0.15, 0.3, 0.5))
        self.at_rest, self.midway, self.errors = set(), set(), []
        lock = BatonLock(self)
        program.names["LockedMachine"] = partial(LockedMachine, machine_context=[lock])
        self.world = World(program, random.randrange, self.between)
        self.world.root.machine.prepare_event = [self.between]

    def run(self):
        threads = [threading.Thread(target=self.caller, args=(n,), daemon=True) for n in (0, 1)]
        for thread in threads:
            thread.start()
        self.batons[0].release()
        for thread in threads:
            thread.join()
        if self.errors:
            raise self.errors[0]

    def caller(self, number):
        self.batons[number].acquire()
        model = self.world.root
        try:
            while self.triggers_left:
                if len(model.machine._transition_queue) >= LONGEST_QUEUE:
                    self.hand_over()
                    continue
                self.triggers_left -= 1
                self.under_way += 1
                getattr(model, self.random.choice(TRIGGERS))()
                self.under_way -= 1
                (self.midway if self.under_way else self.at_rest).update(self.world.broken())
                if self.random.random() < 0.7:
                    self.hand_over()
        except Exception as error:
            self.errors.append(error)
        self.alive.remove(number)
        self.running = 1 - number
        self.batons[self.running].release()

    def between(self):
        self.midway |= self.world.broken()
        if self.random.random() < self.switch_chance:
            self.hand_over()

    def hand_over(self):
        if len(self.alive) == 2:
            mine, self.running = self.running, 1 - self.running
            self.batons[self.running].release()
            self.batons[mine].acquire()


class BatonLock:
    """A thread that finds it taken gives up the baton, where a real lock would hang both."""

    def __init__(self, race):
        self.race, self.is_taken = race, False

    def __enter__(self):
        while self.is_taken:
            self.race.hand_over()
        self.is_taken = True

    def __exit__(self, *_):
        self.is_taken = False
