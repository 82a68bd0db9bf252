"""Sweeps on executors, and on a real Dask cluster that loses a worker."""

import itertools
import multiprocessing
import os
import socket
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from playground import PlaygroundError, backends, sweep
from playground.cli import main
from playground.sweeps import workers
from playground.sweeps.study import Study
from tests.loops import ROOT
from tests.sweeps.family import SPREAD, assert_same, watch

VARY = {"gain": [0.1, 0.5, 1e30], "rule": [0, 1], "seed": range(4)}


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


def test_threads_give_the_same_table_with_few_batches_in_flight(family, backend, monkeypatch):
    alone, flying = sweep(family, VARY, 4, SPREAD, backend=backend), [0]
    watch(monkeypatch, 1)
    add = Study.add

    class Counting(ThreadPoolExecutor):
        def submit(self, task):
            flying.append(flying[-1] + 1)
            return super().submit(task)

    monkeypatch.setattr(Study, "add", lambda *given: (flying.append(flying[-1] - 1), add(*given)))
    with Counting(2) as pool:
        assert_same(sweep(family, VARY, 4, SPREAD, backend=backend, client=pool), alone)
    assert max(flying) == 1 + 2 * 2 and flying[-1] == 1  # the one is the task that sized the batches


def test_processes_give_the_same_table_and_say_when_they_die(family, backend, importable):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        table = sweep(family, VARY, 4, backend=backend, client=pool)
        assert_same(table, sweep(family, VARY, 4, backend=backend))
        psutil.Process(pool.submit(os.getpid).result()).kill()
        with pytest.raises(PlaygroundError, match="the workers failed"):
            sweep(family, VARY, 4, backend=backend, client=pool)


def test_a_cluster_that_loses_a_worker_gives_the_same_table(family, backend, importable, monkeypatch):
    alone = sweep(family, VARY, 4, SPREAD, backend=backend, output="alone.csv")
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its health check, on a free port
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        (address, process), _ = client.run(os.getpid).items()
        lost, submitted, batches, submit = [], itertools.count(), Study.batches, workers.Cluster._submit

        def midway(pool, task, backend):
            """Freezes a worker, gives it a batch, and kills it."""
            if next(submitted) != 8:
                return submit(pool, task, backend)
            psutil.Process(process).suspend()
            choosy = client.get_executor(pure=False, workers=[address], allow_other_workers=True)
            future = choosy.submit(workers.sweep_batch, task, {})
            while not lost and not future.done():
                lost.extend(client.processing()[address])
            psutil.Process(process).kill()
            return future

        with monkeypatch.context() as patch:
            patch.setattr(Study, "batches", lambda study, _: batches(study, 1))
            patch.setattr(workers.Cluster, "_submit", midway)
            assert_same(sweep(family, VARY, 4, SPREAD, backend=backend, client=client), alone)
        assert lost

        line = "sweep family.toml --vary gain=0.1,0.5,1e30 --vary rule=0:1:2 --vary seed=0:3:4 --steps 4"
        more = f"--measure spread=std(a) --backend {backend} -o map.csv"
        with pytest.raises(SystemExit, match=r"^0$"):
            main([*line.split(), *more.split(), "--scheduler", cluster.scheduler_address])
    assert Path("map.csv").read_bytes() == Path("alone.csv").read_bytes()


@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "silent"])
def test_an_unreachable_scheduler_is_refused_before_any_work(family, monkeypatch, is_open):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if is_open:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(SystemExit, match=f"cannot reach the scheduler at {address}"):
            main(f"sweep family.toml --vary seed=1,2 --steps 1 -o map.csv --scheduler {address}".split())
    assert list(Path().iterdir()) == [Path(family.name)]


def test_the_workers_of_each_machine_take_its_cards_in_turn():
    assert workers.cards(["tcp://b:1", "tcp://a:2", "tcp://a:1"]) == {
        "tcp://a:1": 0,
        "tcp://a:2": 1,
        "tcp://b:1": 0,
    }


@pytest.mark.gpu
def test_a_later_worker_gets_the_same_bits_from_its_card(family):
    with backends.on_gpu(1):
        table = sweep(family, VARY, 4, backend="cuda")
    assert_same(table, sweep(family, VARY, 4, backend="cuda"))
