"""The machine code that threads run to work through a job, with no interpreter lock.

A job is a list of phases, and each ends before the next begins. A phase is some calls, made on each piece
of each member. Threads claim shares of the pieces, their own first, so one that is asleep or slow holds
nobody up. A call that has no machine code is handed back to Python. All of this is described to the threads
in arrays of 64-bit words, whose layouts follow.
"""

from typing import Any

from playground.backends.cpu import jit
from playground.backends.cpu.jit import add, call, compiled, exchange, inlined, load, pause, store

# The words of a phase. BASES and PITCHES give the first SHARED slots of a table, for each member.
# Each route has two rows of BASES, for even rounds and for odd. A unit is a member's share.
UNITS, SHARES, FIRSTS, ITEMS, CALLS, CALLS_END, TABLES, TABLE_BYTES, SHARED, BASES, PITCHES = range(11)
CLAIMS, STAMP, THREADS, PARITY, PHASE_WORDS = range(11, 16)
# An item is its piece's four bounds, and its route. FIRSTS has each share's first item, and the last's end.
ROUTE, ITEM_WORDS = 4, 5
# The slots that a thread's table starts with. The piece's bounds are in cells.
ZERO, TOP, ROWS, LEFT, COLS, LINES, PLACES, FIRST_SHARED = range(8)
# A call is a function's address, or 0, and each argument as (slot, offset, other slot, factor).
ARGUMENTS = 14
CALL_BYTES = 8 * (1 + 4 * ARGUMENTS)
# The words of a cursor, which says where a thread has got to.
PHASE, MEMBER, ITEM, CALL, LAST_ITEM, TRIED, SEEN, CURSOR_WORDS = range(8)
# The words of `Rounds`. After each round, the step in the uniforms goes up, unless their NaN flag is set.
WANTED, DONE, UNIFORMS = range(3)
# The words that a pool shares. Those that are written while others wait have a cache line each.
# From ASLEEP on, each thread has two: whether it wants waking, and the lock that it sleeps on.
OPEN, OPENED, ACTIVE, STOP, ACQUIRE, RELEASE, ASLEEP = 0, 1, 16, 32, 33, 34, 48

FLUSHING = 0x9FC0  # the MXCSR that takes denormals for zero, in and out
_PATIENCE = 6000  # pauses, a few hundred microseconds, before a thread that has no work goes to sleep


@compiled
def set_float_mode(mode: int) -> Any:
    return jit.exchange_float_mode(mode)


@compiled
def _make_call(record: int, table: int) -> None:
    def word(index: int) -> Any:
        words = record + 8 + 32 * index
        return load(table, load(words, 0)) + load(words, 1) + load(table, load(words, 2)) * load(words, 3)

    first = word(0), word(1), word(2), word(3), word(4), word(5), word(6)
    call(load(record, 0), (*first, word(7), word(8), word(9), word(10), word(11), word(12), word(13)))


@inlined
def _claim(phase: int, cursor: int, thread: int) -> bool:
    """Claim a unit that no thread has taken, and point the cursor at it. False if none is left."""
    units, claims, stamp = load(phase, UNITS), load(phase, CLAIMS), load(phase, STAMP)
    for tried in range(load(cursor, TRIED), units):
        unit = (thread * units // load(phase, THREADS) + tried) % units
        if load(claims, unit) != stamp and exchange(claims, unit, stamp) != stamp:
            member, share = divmod(unit, load(phase, SHARES))
            store(cursor, TRIED, tried + 1)
            store(cursor, MEMBER, member)
            store(cursor, ITEM, load(load(phase, FIRSTS), share))
            store(cursor, LAST_ITEM, load(load(phase, FIRSTS), share + 1) - 1)
            return True
    return False


@inlined
def _next_item(phase: int, cursor: int, thread: int, table: int) -> bool:
    """Move the cursor to the next work item, and fill the thread's table for it. False if none is left."""
    if load(cursor, ITEM) < load(cursor, LAST_ITEM):
        store(cursor, ITEM, load(cursor, ITEM) + 1)
    elif not _claim(phase, cursor, thread):
        return False
    item = load(phase, ITEMS) + 8 * ITEM_WORDS * load(cursor, ITEM)
    for side in range(4):
        store(table, TOP + side, load(item, side))
    bases = load(phase, BASES) + 8 * (2 * load(item, ROUTE) + load(phase, PARITY)) * load(phase, SHARED)
    for slot in range(load(phase, SHARED)):
        address = load(bases, slot) + load(cursor, MEMBER) * load(load(phase, PITCHES), slot)
        store(table, FIRST_SHARED + slot, address)
    store(cursor, CALL, load(phase, CALLS))
    return True


@compiled
def _work(cursor: int, thread: int) -> bool:
    """Work until every piece has been claimed, or return True at a call that is Python's."""
    phase = load(cursor, PHASE)
    table = load(phase, TABLES) + thread * load(phase, TABLE_BYTES)
    while load(cursor, CALL) < load(phase, CALLS_END) or _next_item(phase, cursor, thread, table):
        record = load(cursor, CALL)
        store(cursor, CALL, record + CALL_BYTES)
        if not load(record, 0):
            return True
        _make_call(record, table)
    return False


@inlined
def _begin(cursor: int, phase: int) -> None:
    store(cursor, PHASE, phase)
    store(cursor, TRIED, 0)
    store(cursor, LAST_ITEM, 0)
    store(cursor, CALL, load(phase, CALLS_END))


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
def lead(pool: int, cursor: int, job: int, count: int, rounds: int, threads: int) -> bool:
    """Run a job's phases in order, from where the cursor is. True hands a call back to Python."""
    while load(rounds, DONE) < load(rounds, WANTED):
        phase = load(job, load(cursor, SEEN))
        if not load(cursor, PHASE):
            store(phase, PARITY, load(rounds, DONE) % 2)
            store(phase, STAMP, load(phase, STAMP) + 1)
            store(phase, THREADS, min(threads, load(phase, UNITS)))
            _begin(cursor, phase)
            if load(phase, THREADS) > 1:
                exchange(pool, OPEN, phase)
                add(pool, OPENED, 1)
                _wake_next(pool, 0, load(phase, THREADS))
        if _work(cursor, 0):
            return True
        if load(phase, THREADS) > 1:
            close(pool)
        if not load(rounds, WANTED):  # another thread's call has failed
            return False
        store(cursor, PHASE, 0)
        store(cursor, SEEN, (load(cursor, SEEN) + 1) % count)
        if not load(cursor, SEEN):
            uniforms = load(rounds, UNIFORMS)
            if uniforms:  # their first word is the flag, and their second the step
                if load(uniforms, 0) & 0xFFFFFFFF:
                    return False
                add(uniforms, 0, 1 << 32)
            add(rounds, DONE, 1)
    return False


@compiled
def follow(pool: int, cursor: int, thread: int) -> bool:
    """Helps with each phase that is opened, until the pool stops. True hands a call back to Python."""
    waited = 0
    while not load(pool, STOP):
        if load(cursor, PHASE):
            if _work(cursor, thread):
                return True
            store(cursor, PHASE, 0)
            _leave(pool)
            waited = 0
        elif load(pool, OPENED) != load(cursor, SEEN):
            store(cursor, SEEN, load(pool, OPENED))
            add(pool, ACTIVE, 1)  # first, or the phase could be closed and gone before it is read
            phase = load(pool, OPEN)
            if phase and thread < load(phase, THREADS):
                _wake_next(pool, thread, load(phase, THREADS))
                _begin(cursor, phase)
            else:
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
    return False


@compiled
def stop(pool: int, threads: int) -> None:
    exchange(pool, STOP, 1)
    for thread in range(1, threads):
        _wake(pool, thread)
