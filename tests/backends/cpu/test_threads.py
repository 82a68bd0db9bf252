"""Cutting work up, and choosing whether to share it."""

import ctypes
import gc
import platform
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import ir

from playground import Simulation, worker
from playground.backends.cpu import fft, jit, operations, phases, pieces, renderer, thread_pool
from tests.core.language.texts import preset
from tests.timeline.test_recovery import until


@given(st.integers(8, 16384), st.integers(8, 16384))
def test_bands_cover_the_rows_and_none_is_too_thin_for_the_vector_fft(rows, cols):
    bands = pieces.row_bands((rows, cols))
    assert [row for band in bands for row in range(rows)[band]] == list(range(rows))
    assert min(band.stop - band.start for band in bands) >= fft.FEWEST_LINES


@pytest.mark.parametrize(("first", "later"), [(1, 16), (16, 4), (4, 1)])
def test_jobs_take_the_quickest_count_of_threads_and_notice_a_change(monkeypatch, first, later):
    machine = SimpleNamespace(now=0.0, quickest=first, threads=[])

    def run(job, threads):
        machine.threads.append(threads)
        machine.now += 1 if threads == machine.quickest else 1.5

    monkeypatch.setattr(thread_pool, "run", run)
    monkeypatch.setattr(thread_pool, "_lease", lambda: None)
    monkeypatch.setattr(thread_pool, "time", SimpleNamespace(perf_counter=lambda: machine.now))
    chooser = thread_pool.ThreadCountTuner(16)
    for machine.quickest in (first, later):
        for _ in range(600):
            chooser.run(thread_pool.PoolJob())
            chooser.end_round()
        assert machine.threads[-200:].count(machine.quickest) >= 184


@pytest.mark.parametrize("cores", [1, 3])
def test_ctrl_c_is_heard_inside_a_slow_step_and_the_pool_works_on(monkeypatch, cores):
    monkeypatch.setattr(worker, "CORES", cores)
    monkeypatch.setattr(thread_pool, "_BUDGET", 1)  # so that every share counts as slow
    sim = Simulation.from_text(preset("a = roll(a, 1, axis=0)", a="row"), (512, 300), backend="cpu")
    lead = phases.lead

    def interrupted(*arguments):
        if lead(*arguments):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(phases, "lead", interrupted)
        with pytest.raises(KeyboardInterrupt):
            sim.step(10**9)
    sim.step(40)
    assert (sim.fields["a"] == np.roll(np.arange(512), sim.steps)[:, None]).all()


def test_the_leader_sleeps_until_the_last_thread_leaves_the_phase(monkeypatch, request):
    """It asks to be woken, where a timed nap would last 15.6 ms on Windows."""
    monkeypatch.setattr(worker, "CORES", 3)
    lease, leader, helped = thread_pool._lease(), threading.current_thread(), threading.Event()
    words, calls = lease.pool._words, operations.native_calls

    @ctypes.CFUNCTYPE(None)
    def dawdle():
        if threading.current_thread() is not leader:
            helped.set()
            until(lambda: words[phases.ASLEEP])
        elif words[phases.OPEN]:
            helped.wait(0.05)

    slowly = operations.NativeCall(thread_pool.address_of(dawdle), [], dawdle)
    monkeypatch.setattr(operations, "native_calls", lambda *given: [slowly, *calls(*given)])
    request.addfinalizer(renderer.render.cache_clear)
    sim = Simulation.from_text(preset("a = ceil(a + 0.25)", a="0"), (512, 300), backend="cpu")
    until(lambda: sim.step() is None and helped.is_set())
    assert not words[phases.ASLEEP]
    assert (sim.fields["a"] == sim.steps).all()


def test_the_pool_ends_with_the_last_loop_that_used_it(monkeypatch):
    monkeypatch.setattr(worker, "CORES", 5)  # a size that no other test's loop has
    sims = [Simulation.from_text(preset("a = a + 1"), (512, 300), backend="cpu") for _ in range(2)]
    for index in range(2):
        sims[index].step(2)
    threads = thread_pool._lease().pool._threads
    for alive in (True, False):
        sims.pop()
        gc.collect()
        assert [thread.is_alive() for thread in threads] == [alive] * 4


@pytest.mark.parametrize(
    ("triple", "instruction"),
    [
        ("x86_64-pc-windows-msvc", "pause"),
        ("aarch64-unknown-linux-gnu", "isb"),
        ("aarch64-pc-windows-msvc", "isb"),
        ("arm64-apple-darwin23.0.0", "isb"),
    ],
)
def test_a_spin_pauses_on_each_processor(triple, instruction):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module, word = ir.Module(), ir.IntType(64)
    module.triple = triple
    function = ir.Function(module, ir.FunctionType(word, [word]), "spin")
    code = ir.IRBuilder(function.append_basic_block())
    jit.pause._defn(None)[1](None, code, None, ())
    code.ret(jit.exchange_float_mode._defn(None, numba.int64)[1](None, code, None, function.args))
    try:
        target = llvm.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip("this LLVM is built without that processor")
    assert instruction in target.create_target_machine().emit_assembly(llvm.parse_assembly(str(module)))


def test_loops_on_several_threads_at_once_keep_their_bits():
    def run(_):
        sim = Simulation.from_text(
            preset("a = tanh(blur(a, 2) * 3 + laplacian(a) / 9)"), (300, 256), backend="cpu"
        )
        sim.step(40)
        return sim.fields["a"].tobytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(run, range(4)))) == 1


@pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="only x86 is slowed by them"
)
def test_denormals_are_flushed_in_a_step_and_nowhere_else():
    sim = Simulation.from_text(preset("a = a * 1e-10", a="1e-30"), (8, 8), backend="cpu")
    sim.step()
    assert not sim.fields["a"].any() and np.float32(1e-30) * np.float32(1e-10) > 0
