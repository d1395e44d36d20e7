from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy.signal import hilbert

from rffbench.datasets.simulators.modulation import constellation
from rffbench.datasets.types import Signal
from rffbench.methods.augmentations import waveform
from rffbench.methods.augmentations.augmenter import Augmenter


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def augmenter(modulation="qpsk", phase_locked=True):
    return Augmenter(
        Signal(shape=(16,), modulation=modulation, phase_locked=phase_locked), 2, 0.02, 3
    )


def degrees(windows):
    """The angles that windows of ones were turned by."""
    assert torch.equal(windows, windows[:, :1].expand_as(windows))
    return set((windows[:, 0].angle().rad2deg().round() % 360).tolist())


ONES = torch.ones(500, 16, dtype=torch.complex64)


@pytest.mark.parametrize(
    ("modulation", "step"), [("bpsk", 180), ("qpsk", 90), ("8psk", 45), ("16qam", 90)]
)
@pytest.mark.parametrize("name", ["rotate", "composite"])
def test_rotation_follows_the_modulation(modulation, step, name):
    augment = augmenter(modulation)
    assert degrees(augment(ONES, name)) == set(range(0, 360, step))
    assert degrees(augment(ONES, name, perturb=True)) == set(range(step, 360, step))
    points = torch.tensor(constellation(modulation), dtype=torch.complex64)
    turned = augment(points.repeat(50, 1), name)
    assert (turned[..., None] - points).abs().amin(-1).max() < 1e-6


def test_any_angle_when_asked_or_when_modulation_or_phase_is_unknown():
    assert len(degrees(augmenter()(ONES, "rotate-any"))) > 200
    assert len(degrees(augmenter(modulation=None)(ONES, "rotate"))) > 200
    assert len(degrees(augmenter(phase_locked=False)(ONES, "rotate"))) > 200


def test_flips_are_equation_2():
    s = 1 + 2j
    flipped = waveform.flip(s * ONES)
    assert {tuple(set(window)) for window in flipped.tolist()} == {
        (value,) for value in (s, (-s).conjugate(), s.conjugate(), -s)
    }


def test_noise_is_a_share_of_each_windows_own_energy():
    windows = torch.tensor([[1], [30j]], dtype=torch.complex64).repeat(1, 50_000)
    added = (waveform.add_noise(windows, 1 / 50) - windows).abs().square().mean(1)
    np.testing.assert_allclose(added, [1 / 50, 900 / 50], rtol=0.02)


@pytest.mark.parametrize("segments", [2, 3, 5, 16])
def test_permutation_rearranges_k_segments_and_is_never_the_identity(segments):
    rows = waveform.permute(torch.arange(16).repeat(3000, 1), segments).tolist()
    assert all(sorted(row) == list(range(16)) for row in rows)
    runs = {1 + sum(after != before + 1 for before, after in pairwise(row)) for row in rows}
    assert min(runs) >= 2
    assert max(runs) == segments
    assert len({tuple(row) for row in rows}) >= 15  # every cut point, at the least


def on_grids():
    return Augmenter(Signal(shape=(6, 9)), segments=2, noise=0.02, reranks=3)


def test_rerank_draws_from_n_orders_that_all_grids_and_steps_share():
    augment, orders = on_grids(), set()
    for _ in range(3):
        grids = torch.randn(40, 6, 9, dtype=torch.complex64)
        for before, after in zip(grids.tolist(), augment(grids, "rerank").tolist(), strict=True):
            orders.add(tuple(before.index(subcarrier) for subcarrier in after))
    assert len(orders) == 3
    assert all(sorted(order) == list(range(6)) for order in orders)


def test_time_flip_reverses_each_subcarrier():
    grids = torch.randn(2, 6, 9, dtype=torch.complex64)
    expected = [[subcarrier[::-1] for subcarrier in grid] for grid in grids.tolist()]
    assert on_grids()(grids, "time-flip").tolist() == expected


@pytest.mark.parametrize("symbols", [2, 9, 32, 1200])
def test_phase_flip_is_scipys_hilbert_transform_of_i_and_of_q(symbols):
    grids = torch.randn(2, 3, symbols, dtype=torch.complex64)
    expected = hilbert(grids.real.numpy()).imag + 1j * hilbert(grids.imag.numpy()).imag
    np.testing.assert_allclose(on_grids()(grids, "phase-flip"), expected, atol=1e-5)


def test_random_takes_one_of_the_three_for_a_whole_step():
    augment, grids, seen = on_grids(), torch.randn(4, 6, 9, dtype=torch.complex64), Counter()
    for _ in range(300):
        view = augment(grids, "random")
        flips = [name for name in ("time-flip", "phase-flip") if view.equal(augment(grids, name))]
        assert flips or view.real.sort(1).values.equal(grids.real.sort(1).values)
        seen[tuple(flips)] += 1
    assert len(seen) == 3
    assert min(seen.values()) > 70


def test_the_composite_turns_each_symbol_by_its_own_angle_and_permutes_the_symbols():
    grids = (torch.arange(1, 10) * torch.randn(20, 6, 1, dtype=torch.complex64)).contiguous()
    factors = on_grids()(grids, "composite") / grids[..., :1]
    torch.testing.assert_close(
        factors, factors[:, :1].expand_as(factors)
    )  # as one, across a symbol
    for symbols in factors[:, 0]:
        order = symbols.abs().round().tolist()
        assert order != sorted(order) == list(range(1, 10))
        assert symbols.angle().std() > 0.5
