"""Several stencil steps in one pass over memory."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import Simulation, worker
from playground.backends.cpu import pieces
from playground.errors import DivergedError
from tests.core.language.texts import preset

FIVE_BY_FIVE = "[[1, 0, 0, 0, 2], [0, 1, 1, 0, 0], [0, 0, -9, 0, 0], [1, 0, 0, 0, 2], [0, 0, 1, 0, 0]]"


def blocked(step, shape, **fields):
    sim = Simulation.from_text(preset(step, **fields), shape, backend="cpu")
    assert sim._engine._session.loop._spares
    return sim


@given(
    st.tuples(st.integers(8, 400), st.sampled_from([8, 300, 5000])),
    st.sampled_from([(8, 0), (8, 1), (4, 1), (4, 2), (2, 2)]),
    st.integers(1, 16),
)
def test_each_row_takes_each_step_once_and_shares_never_meet(grid, blocking, most_rows):
    (steps, reach), rows = blocking, grid[0]
    old, spare, new = levels = np.full((3, rows), -1)  # the step that each array's rows are of
    old[:] = 0
    routes = {
        pieces.OLD_TO_SPARE: (0, 1),
        pieces.SPARE_TO_NEW: (1, 2),
        pieces.NEW_TO_SPARE: (2, 1),
    }
    worked = 0
    for phase in pieces.blocked_phases(grid, steps, reach, most_rows):
        touched, written = np.zeros((2, len(phase), 3, rows), bool)
        for share, items in enumerate(phase):
            for (band, _), route in items:
                (source, target), near = (
                    routes[route],
                    np.arange(band.start - reach, band.stop + reach) % rows,
                )
                (level,) = set(levels[source, near])
                assert level >= 0 and 0 < band.stop - band.start <= most_rows
                levels[target, band] = level + 1
                touched[share, source, near] = touched[share, target, band] = written[share, target, band] = (
                    True
                )
                worked += band.stop - band.start
        assert (touched.sum(0)[written.any(0)] == 1).all()
    assert (new == steps).all() and (spare == steps - 1).all() and worked == steps * rows


@pytest.mark.parametrize("shape", [(8, 1024), (440, 19), (301, 530)], ids=str)
@pytest.mark.parametrize(
    "step",
    [
        "a, b = a + 0.1 * laplacian(a) + 0.1 * b, 0.9 * b + 0.1 * laplacian(b, edge='reflect') - 0.1 * a",
        "a, b = tanh(a + 0.3 * laplacian(a, edge='zero') + b), a % 0.3",
        f"a = sin(a + 0.05 * conv(a, {FIVE_BY_FIVE}, method='direct') + b)",
        "a, b = b, 3.9 * a * (1 - a)",
    ],
)
def test_temporal_blocks_have_the_bits_of_single_steps(monkeypatch, step, shape):
    monkeypatch.setattr(worker, "CORES", 3)
    together, singly = (blocked(step, shape, a="uniform()", b="0.5 + 0.4 * sin(9 * r)") for _ in range(2))
    together.step(43)
    for _ in range(43):
        singly.step()
    for name in together.fields:
        np.testing.assert_array_equal(together.fields[name], singly.fields[name])


@pytest.mark.parametrize("bad", [1, 8, 9, 20])
def test_a_temporal_block_that_fails_is_not_taken_even_if_a_later_step_hides_it(bad):
    step = f"a, b = where(abs(a) < 9, 0.1 * laplacian(a), 0) / (1 - (b == {bad - 1}) * (row == 31)), b + 1"
    sim = blocked(step, (64, 140), a="noise()", b="0")
    with pytest.raises(DivergedError, match=f"step {bad}"):
        sim.step(32)
    assert sim.steps == bad - 1 and (sim.fields["b"] == bad - 1).all() and np.isfinite(sim.fields["a"]).all()


def test_measures_between_temporal_blocks_are_of_their_own_steps():
    sim = blocked("a, b = a + 0.1 * laplacian(a), b + 1", (64, 140), a="noise()", b="0")
    sim.step(3)
    table = sim.measure(70, every=19, measures={"count": "max(b)"})
    assert table["count"].tolist() == table["step"].tolist() and table["step"][-1] == 60 and sim.steps == 73
