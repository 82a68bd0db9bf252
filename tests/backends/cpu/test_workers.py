"""Cutting work up, and choosing whether to share it."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.backends.cpu import fft, workers


@given(st.integers(8, 16384), st.integers(8, 16384))
def test_bands_cover_the_rows_and_none_is_too_thin_for_the_vector_fft(rows, cols):
    bands = workers.row_bands((rows, cols))
    assert [row for band in bands for row in range(rows)[band]] == list(range(rows))
    assert min(band.stop - band.start for band in bands) >= fft.FEWEST_LINES


@pytest.mark.parametrize(("first", "later"), [(1, 2), (2, 1)])
def test_parallel_tasks_take_the_quicker_way_and_notice_a_change(monkeypatch, first, later):
    machine = SimpleNamespace(now=0.0, quickest=first, threads=[])

    def run(tasks):
        machine.threads.append(len(tasks))
        machine.now += 1 if len(tasks) == machine.quickest else 1.5

    monkeypatch.setattr(workers, "run", run)
    monkeypatch.setattr(workers, "time", SimpleNamespace(perf_counter=lambda: machine.now))
    threading = workers.Threading()
    for machine.quickest in (first, later):
        for _ in range(300):
            threading.run([int, int])
            threading.end_round()
        assert machine.threads[-100:].count(machine.quickest) >= 95
