"""The machine code that threads run to work through a step's sweeps, with no interpreter lock.

A sweep is some calls, made on each piece of each member. Threads claim shares of the pieces, their own first,
so one that is asleep or slow holds nobody up. A call that has no machine code is handed back to Python.
"""

from typing import Any

from playground.backends.cpu.intrinsics import add, call, exchange, exchange_float_mode, load, pause, store
from playground.backends.cpu.jit import compiled, inlined

# The words of a sweep. BASES and PITCHES give the first SHARED slots of a table, for each member.
# Each turn has two rows of BASES, for even rounds and for odd. A unit is a member's share.
UNITS, SHARES, FIRSTS, MOVES, CALLS, CALLS_END, TABLES, TABLE_BYTES, SHARED, BASES, PITCHES = range(11)
CLAIMS, STAMP, THREADS, PARITY, SWEEP_WORDS = range(11, 16)
# A move is its piece's four bounds, and its turn. FIRSTS has each share's first move, and the last's end.
TURN, MOVE_WORDS = 4, 5
# The slots that a thread's table starts with. The piece's bounds are in cells.
ZERO, TOP, ROWS, LEFT, COLS, LINES, PLACES, FIRST_SHARED = range(8)
# A call is a function's address, or 0, and each argument as (slot, offset, other slot, factor).
ARGUMENTS = 14
CALL_BYTES = 8 * (1 + 4 * ARGUMENTS)
# Where a thread has got to.
SWEEP, MEMBER, MOVE, CALL, LAST_MOVE, TRIED, SEEN, CURSOR_WORDS = range(8)
# How often a job is done. After each round, the step in its uniforms goes up, unless their flag is set.
WANTED, DONE, UNIFORMS = range(3)
# The words that a team shares. Those that are written while others wait have a cache line each.
# From ASLEEP on, each thread has two: whether it wants waking, and the lock that it sleeps on.
OPEN, OPENED, ACTIVE, STOP, ACQUIRE, RELEASE, ASLEEP = 0, 1, 16, 32, 33, 34, 48

FLUSHING = 0x9FC0  # the MXCSR that takes denormals for zero, in and out
_PATIENCE = 6000  # pauses, a few hundred microseconds, before a thread that has no work goes to sleep


@compiled
def set_float_mode(mode: int) -> Any:
    return exchange_float_mode(mode)


@compiled
def _make_call(record: int, table: int) -> None:
    def word(index: int) -> Any:
        words = record + 8 + 32 * index
        return load(table, load(words, 0)) + load(words, 1) + load(table, load(words, 2)) * load(words, 3)

    first = word(0), word(1), word(2), word(3), word(4), word(5), word(6)
    call(load(record, 0), (*first, word(7), word(8), word(9), word(10), word(11), word(12), word(13)))


@inlined
def _claim(sweep: int, cursor: int, thread: int) -> bool:
    units, claims, stamp = load(sweep, UNITS), load(sweep, CLAIMS), load(sweep, STAMP)
    for tried in range(load(cursor, TRIED), units):
        unit = (thread * units // load(sweep, THREADS) + tried) % units
        if load(claims, unit) != stamp and exchange(claims, unit, stamp) != stamp:
            member, share = divmod(unit, load(sweep, SHARES))
            store(cursor, TRIED, tried + 1)
            store(cursor, MEMBER, member)
            store(cursor, MOVE, load(load(sweep, FIRSTS), share))
            store(cursor, LAST_MOVE, load(load(sweep, FIRSTS), share + 1) - 1)
            return True
    return False


@inlined
def _move_on(sweep: int, cursor: int, thread: int, table: int) -> bool:
    if load(cursor, MOVE) < load(cursor, LAST_MOVE):
        store(cursor, MOVE, load(cursor, MOVE) + 1)
    elif not _claim(sweep, cursor, thread):
        return False
    move = load(sweep, MOVES) + 8 * MOVE_WORDS * load(cursor, MOVE)
    for side in range(4):
        store(table, TOP + side, load(move, side))
    bases = load(sweep, BASES) + 8 * (2 * load(move, TURN) + load(sweep, PARITY)) * load(sweep, SHARED)
    for slot in range(load(sweep, SHARED)):
        address = load(bases, slot) + load(cursor, MEMBER) * load(load(sweep, PITCHES), slot)
        store(table, FIRST_SHARED + slot, address)
    store(cursor, CALL, load(sweep, CALLS))
    return True


@compiled
def _work(cursor: int, thread: int) -> bool:
    """Carries on until every piece has been claimed, or, giving True, up to a call that is Python's."""
    sweep = load(cursor, SWEEP)
    table = load(sweep, TABLES) + thread * load(sweep, TABLE_BYTES)
    while load(cursor, CALL) < load(sweep, CALLS_END) or _move_on(sweep, cursor, thread, table):
        record = load(cursor, CALL)
        store(cursor, CALL, record + CALL_BYTES)
        if not load(record, 0):
            return True
        _make_call(record, table)
    return False


@inlined
def _begin(cursor: int, sweep: int) -> None:
    store(cursor, SWEEP, sweep)
    store(cursor, TRIED, 0)
    store(cursor, LAST_MOVE, 0)
    store(cursor, CALL, load(sweep, CALLS_END))


@inlined
def _sleep(team: int, thread: int) -> None:
    """Until `_wake`. It has no time limit, as Windows would round that up to 15.6 ms."""
    call(load(team, ACQUIRE), (load(team, ASLEEP + 2 * thread + 1), -1, 0))


@inlined
def _wake(team: int, thread: int) -> None:
    if load(team, ASLEEP + 2 * thread) and exchange(team, ASLEEP + 2 * thread, 0):
        call(load(team, RELEASE), (load(team, ASLEEP + 2 * thread + 1),))


@inlined
def _wake_next(team: int, thread: int, threads: int) -> None:
    """Each wakes two more, since a system call for every thread would hold the first up."""
    for other in range(2 * thread + 1, min(2 * thread + 3, threads)):
        _wake(team, other)


@inlined
def _leave(team: int) -> None:
    """The last one out of a sweep wakes the leader."""
    if add(team, ACTIVE, -1) == 1:
        _wake(team, 0)


@compiled
def close(team: int) -> None:
    """Returns when no other thread is in the sweep that was open."""
    exchange(team, OPEN, 0)
    waited = 0
    while load(team, ACTIVE):
        pause()
        waited += 1
        if waited > _PATIENCE:  # the other may be waiting for this core
            exchange(team, ASLEEP, 1)
            # If all have left meanwhile, take the request back. If it is gone, a wake is on its way.
            if load(team, ACTIVE) or not exchange(team, ASLEEP, 0):
                _sleep(team, 0)


@compiled
def lead(team: int, cursor: int, job: int, count: int, rounds: int, threads: int) -> bool:
    """Does the job's sweeps in turn, from where the cursor is. True hands a call back to Python."""
    while load(rounds, DONE) < load(rounds, WANTED):
        sweep = load(job, load(cursor, SEEN))
        if not load(cursor, SWEEP):
            store(sweep, PARITY, load(rounds, DONE) % 2)
            store(sweep, STAMP, load(sweep, STAMP) + 1)
            store(sweep, THREADS, min(threads, load(sweep, UNITS)))
            _begin(cursor, sweep)
            if load(sweep, THREADS) > 1:
                exchange(team, OPEN, sweep)
                add(team, OPENED, 1)
                _wake_next(team, 0, load(sweep, THREADS))
        if _work(cursor, 0):
            return True
        if load(sweep, THREADS) > 1:
            close(team)
        if not load(rounds, WANTED):  # another thread's call has failed
            return False
        store(cursor, SWEEP, 0)
        store(cursor, SEEN, (load(cursor, SEEN) + 1) % count)
        if not load(cursor, SEEN):
            uniforms = load(rounds, UNIFORMS)
            if uniforms:  # they begin with the flag, and their second eight bytes are the step
                if load(uniforms, 0) & 0xFFFFFFFF:
                    return False
                add(uniforms, 1, 1)
            add(rounds, DONE, 1)
    return False


@compiled
def follow(team: int, cursor: int, thread: int) -> bool:
    """Helps with each sweep that is opened, until the team stops. True hands a call back to Python."""
    waited = 0
    while not load(team, STOP):
        if load(cursor, SWEEP):
            if _work(cursor, thread):
                return True
            store(cursor, SWEEP, 0)
            _leave(team)
            waited = 0
        elif load(team, OPENED) != load(cursor, SEEN):
            store(cursor, SEEN, load(team, OPENED))
            add(team, ACTIVE, 1)  # first, or the sweep could be closed and gone before it is read
            sweep = load(team, OPEN)
            if sweep and thread < load(sweep, THREADS):
                _wake_next(team, thread, load(sweep, THREADS))
                _begin(cursor, sweep)
            else:
                _leave(team)
        elif waited < _PATIENCE:
            pause()
            waited += 1
        else:
            # A sweep that opens just now is missed, which only leaves its pieces to the others.
            exchange(team, ASLEEP + 2 * thread, 1)
            if not load(team, STOP):
                _sleep(team, thread)
            waited = 0
    return False


@compiled
def stop(team: int, threads: int) -> None:
    exchange(team, STOP, 1)
    for thread in range(1, threads):
        _wake(team, thread)
