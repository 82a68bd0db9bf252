"""The machine code that threads run to work through a job, with no interpreter lock.

A job is some rounds of a list of phases. A phase is some calls, made on each piece of each member. Threads
claim units of the work, their own first, so one that is asleep or slow holds nobody up. A unit is either a
share of one phase's pieces, and then each phase ends before the next begins, or the whole job for one member.
All of this is described to the threads in arrays of 64-bit words, whose layouts follow.
"""

from typing import Any

import numpy as np

from playground.backends.cpu import jit
from playground.backends.cpu.jit import add, call, call_with, compiled, exchange, inlined, load, pause, store

# The words of a job. After each round the step goes up in each of the MEMBERS rows of its UNIFORMS.
# It is on the phase with index AT, of which THREADS are claiming UNITS, or which has not begun if that is 0.
PHASES, COUNT, WANTED, DONE, UNIFORMS, UNIFORM_BYTES, MEMBERS, BY_MEMBER, STOPS_AT_NAN = range(9)
AT, UNITS, THREADS, JOB_WORDS = range(9, 13)
# The words of a phase. BASES and PITCHES give the first SHARED slots of a table, for each member.
# Each route has two rows of BASES, for even rounds and for odd. COST is about that of one share.
ALL_SHARES, SHARES, FIRSTS, ITEMS, CALLS, TABLES, TABLE_BYTES, SHARED, BASES, PITCHES = range(10)
COST, CLAIMS, STAMP, PHASE_WORDS = range(10, 14)
# An item is its piece's four bounds, and its route. FIRSTS has each share's first item, and the last's end.
ROUTE, ITEM_WORDS = 4, 5
# The slots that a thread's table starts with: the piece's bounds in cells, and the addresses of the thread's
# work area, of the table's places, and of the arguments of the call in hand.
ZERO, TOP, ROWS, LEFT, COLS, WORK, PLACES, ARGUMENTS, FIRST_SHARED = range(9)
# A call is a function's address, a count, and so many arguments as (slot, offset, other slot, factor).
# An address of 0 ends the CALLS.
# The words that a pool shares. Those that are written while others wait have a cache line each.
# From ASLEEP on, each thread has two: whether it wants waking, and the lock that it sleeps on.
OPEN, OPENED, ACTIVE, STOP, ACQUIRE, RELEASE, ASLEEP = 0, 1, 16, 32, 33, 34, 48

FLUSHING = 0x9FC0  # the MXCSR that takes denormals for zero, in and out
_PATIENCE = 6000  # pauses, a few hundred microseconds, before a thread that has no work goes to sleep
_NEXT_STEP = 1 << 32  # the uniforms begin with the NaN flag and the step, as the halves of one word
_NO_LIMIT = 1 << 62


@compiled
def set_float_mode(mode: int) -> Any:
    return jit.exchange_float_mode(mode)


@compiled
def _do_shares(phase: int, member: int, first: int, end: int, parity: int, thread: int) -> None:
    """Make a phase's calls on each item of some of a member's shares."""
    table, shared = load(phase, TABLES) + thread * load(phase, TABLE_BYTES), load(phase, SHARED)
    firsts, pitches, arguments = load(phase, FIRSTS), load(phase, PITCHES), load(table, ARGUMENTS)
    for index in range(load(firsts, first), load(firsts, end)):
        item = load(phase, ITEMS) + 8 * ITEM_WORDS * index
        for side in range(4):
            store(table, TOP + side, load(item, side))
        bases = load(phase, BASES) + 8 * (2 * load(item, ROUTE) + parity) * shared
        for slot in range(shared):
            store(table, FIRST_SHARED + slot, load(bases, slot) + member * load(pitches, slot))
        words = load(phase, CALLS)
        while load(words, 0):
            function, count = load(words, 0), load(words, 1)
            words += 16
            for place in range(count):
                scaled = load(table, load(words, 2)) * load(words, 3)
                store(arguments, place, load(table, load(words, 0)) + load(words, 1) + scaled)
                words += 32
            call_with(function, arguments, count)


@compiled
def _work(job: int, thread: int, budget: int) -> int:
    """Claim units and do them, until none is left or the budget is spent. Returns the rest of the budget."""
    phases, units = load(job, PHASES), load(job, UNITS)
    phase, own = load(phases, load(job, AT)), thread * units // load(job, THREADS)
    claims, stamp = load(phase, CLAIMS), load(phase, STAMP)
    for tried in range(units):
        unit = (own + tried) % units
        if budget <= 0 or not load(job, WANTED):
            break
        if load(claims, unit) == stamp or exchange(claims, unit, stamp) == stamp:
            continue
        if load(job, BY_MEMBER):
            for done in range(load(job, WANTED)):
                for index in range(load(job, COUNT)):
                    each = load(phases, index)
                    _do_shares(each, unit, np.int64(0), load(each, SHARES), done & 1, thread)
                if load(job, UNIFORMS):
                    add(load(job, UNIFORMS) + unit * load(job, UNIFORM_BYTES), 0, _NEXT_STEP)
        else:
            member, share = unit // load(phase, SHARES), unit % load(phase, SHARES)
            _do_shares(phase, member, share, share + 1, load(job, DONE) & 1, thread)
            budget -= load(phase, COST)
    return budget


@inlined
def _sleep(pool: int, thread: int) -> None:
    """Sleep until `_wake`. There is no time limit, as Windows would round that up to 15.6 ms."""
    call(load(pool, ACQUIRE), (load(pool, ASLEEP + 2 * thread + 1), -1, 0))


@inlined
def _wake(pool: int, thread: int) -> None:
    if load(pool, ASLEEP + 2 * thread) and exchange(pool, ASLEEP + 2 * thread, 0):
        call(load(pool, RELEASE), (load(pool, ASLEEP + 2 * thread + 1),))


@inlined
def _wake_next(pool: int, thread: int, threads: int) -> None:
    """Wake two more threads, which each do likewise: a system call for every one would hold the first up."""
    for other in range(2 * thread + 1, min(2 * thread + 3, threads)):
        _wake(pool, other)


@inlined
def _leave(pool: int) -> None:
    """Leave a phase. The last one out wakes the leader."""
    if add(pool, ACTIVE, -1) == 1:
        _wake(pool, 0)


@compiled
def close(pool: int) -> None:
    """Close the open phase, and wait until no other thread is in it."""
    exchange(pool, OPEN, 0)
    waited = 0
    while load(pool, ACTIVE):
        pause()
        waited += 1
        if waited > _PATIENCE:  # the other may be waiting for this core
            exchange(pool, ASLEEP, 1)
            # If all have left meanwhile, take the request back. If it is gone, a wake is on its way.
            if load(pool, ACTIVE) or not exchange(pool, ASLEEP, 0):
                _sleep(pool, 0)


@compiled
def lead(pool: int, job: int, threads: int, budget: int) -> bool:
    """Run a job from where it is. Returns True early if this thread has spent the budget."""
    while load(job, DONE) < load(job, WANTED):
        if not load(job, UNITS):
            phase = load(load(job, PHASES), load(job, AT))
            store(phase, STAMP, load(phase, STAMP) + 1)
            store(job, UNITS, load(job, MEMBERS) if load(job, BY_MEMBER) else load(phase, ALL_SHARES))
            store(job, THREADS, min(threads, load(job, UNITS)))
            if load(job, THREADS) > 1:
                exchange(pool, OPEN, job)
                add(pool, OPENED, 1)
                _wake_next(pool, 0, load(job, THREADS))
        budget = _work(job, np.int64(0), budget)
        if budget <= 0:
            return True
        if load(job, THREADS) > 1:
            close(pool)
        store(job, UNITS, 0)
        if load(job, BY_MEMBER):
            store(job, DONE, load(job, WANTED))
        elif load(job, AT) + 1 < load(job, COUNT):
            store(job, AT, load(job, AT) + 1)
        elif load(job, STOPS_AT_NAN) and load(load(job, UNIFORMS), 0) % _NEXT_STEP:
            break
        else:
            for member in range(load(job, MEMBERS) if load(job, UNIFORMS) else 0):
                add(load(job, UNIFORMS) + member * load(job, UNIFORM_BYTES), 0, _NEXT_STEP)
            store(job, AT, 0)
            store(job, DONE, load(job, DONE) + 1)
    return False


@compiled
def follow(pool: int, thread: int) -> None:
    """Help with each phase that is opened, until the pool stops."""
    waited = seen = 0
    while not load(pool, STOP):
        if load(pool, OPENED) != seen:
            seen = load(pool, OPENED)
            add(pool, ACTIVE, 1)  # first, or the phase could be closed and gone before it is read
            job = load(pool, OPEN)
            if job and thread < load(job, THREADS):
                _wake_next(pool, thread, load(job, THREADS))
                _work(job, thread, np.int64(_NO_LIMIT))
                waited = 0
            _leave(pool)
        elif waited < _PATIENCE:
            pause()
            waited += 1
        else:
            # A phase that opens just now is missed, which only leaves its pieces to the others.
            exchange(pool, ASLEEP + 2 * thread, 1)
            if not load(pool, STOP):
                _sleep(pool, thread)
            waited = 0


@compiled
def stop(pool: int, threads: int) -> None:
    exchange(pool, STOP, 1)
    for thread in range(1, threads):
        _wake(pool, thread)
