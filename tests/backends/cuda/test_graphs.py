"""Launches that run side by side give what they would give in order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("cuda.bindings")

from playground.backends.cuda.graphs import Access, dependencies

buffers = st.frozensets(st.integers(0, 5), max_size=3)


@given(st.lists(st.builds(Access, buffers, buffers), max_size=12))
def test_launches_that_touch_a_written_buffer_keep_their_order(accesses):
    before = [set() for _ in accesses]
    for earlier, later in dependencies(accesses):
        assert earlier not in before[later]  # no pair is implied by others
        before[later] |= {earlier, *before[earlier]}
    for later, second in enumerate(accesses):
        for earlier, first in enumerate(accesses[:later]):
            if first.writes & (second.reads | second.writes) or first.reads & second.writes:
                assert earlier in before[later]


def test_readers_of_one_buffer_run_side_by_side():
    accesses = [Access([], [0]), Access([0], [1]), Access([0], [2]), Access([1, 2], [0])]
    assert sorted(dependencies(accesses)) == [(0, 1), (0, 2), (1, 3), (2, 3)]
