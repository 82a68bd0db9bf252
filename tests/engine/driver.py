"""Stands in for the window's frame loop, at the client's end of the queues."""

import time

from playground.workspace.client import EngineClient

PATIENCE = 90  # seconds: a cold cache on a busy machine


class Driver:
    """Starts paused. Whatever the window would show as an error is raised."""

    def __init__(self, engine, *workers):
        self.client, self._workers = EngineClient(engine), workers
        self.client.pause()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self.client, *self._workers):
            each.close()

    @property
    def running(self):
        return self.client.snapshot.settings

    def frame(self):
        self.client.flush()
        time.sleep(0.002)
        for each in (self.client, *self._workers):
            for call in each.poll():
                call()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, f"no {condition}"
            self.frame()
        return found

    def settle(self):
        client = self.client
        self.until(
            lambda: (
                not (
                    client.is_waiting_for()
                    or client.snapshot.compiling
                    or any(each.busy for each in self._workers)
                )
            )
        )

    def apply(self, *commands):
        for command in commands:
            self.client.send(command)
        self.settle()

    def ask(self, job):
        results = []
        self.client.read(job, results.append)
        self.settle()
        return results[0]
