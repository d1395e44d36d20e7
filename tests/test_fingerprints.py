"""Classical fingerprints, and the models that learn from them."""

import numpy as np
import pytest
from helpers import noise, toy_data
from scipy import stats
from transmitters import points

from rffbench.methods.fingerprints import classical, evidence
from rffbench.methods.fingerprints.arrays import normalised, regress
from rffbench.methods.fingerprints.audition import audition, rehearsals
from rffbench.methods.fingerprints.evidence import Evidence, Selection
from rffbench.methods.fingerprints.mixture import Clusters, judge_by_clusters
from rffbench.methods.fingerprints.neighbours import judge_by_neighbours


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_regression_is_least_squares(rng):
    basis, target = noise(rng, 2, 4, 50), noise(rng, 2, 50)
    expected = [np.linalg.lstsq(b.T, t)[0] for b, t in zip(basis, target, strict=True)]
    np.testing.assert_allclose(regress(basis, target), expected, atol=1e-5)


@pytest.mark.parametrize(("name", "c40"), [("bpsk", 2), ("qpsk", 1), ("8psk", 0), ("16qam", 0.68)])
def test_cumulants_are_the_textbook_ones(name, c40):
    *_, found, _, _, _ = classical._cumulants(points(name)[None])
    assert found[0] == pytest.approx(c40, abs=1e-9)


def test_a_grids_response_ignores_each_symbols_phase_and_timing(rng):
    position = np.arange(30) - 14.5
    curvature = (position**2 - np.mean(position**2)) / 300
    response = normalised((1 + 0.3 * np.cos(position / 4))[None])[0] * np.exp(1j * curvature)
    turns = np.outer(position, rng.uniform(-1, 1, 32)) + rng.uniform(0, 7, 32)
    grids = (response[:, None] * np.exp(1j * turns)).astype(np.complex64)[None]
    found = classical.statistics_for(grids)(grids)[0]
    np.testing.assert_allclose(found[:30] + 1j * found[30:60], response, atol=1e-3)


def test_a_grid_is_stripped_of_its_data_by_the_right_power(rng):
    for name, order in [("bpsk", 2), ("16qam", 4), ("8psk", 8)]:
        grids = rng.choice(points(name), (4, 100, 20)) + 0.02 * noise(rng, 4, 100, 20)
        assert classical.statistics_for(grids).order == order


def test_clusters_give_student_t_posteriors(rng):
    means, metric, values = (rng.standard_normal(shape) for shape in [(3, 4), (4, 4), (9, 4)])
    shape = np.linalg.inv(metric @ metric.T)
    densities = np.stack([stats.multivariate_t(mean, shape, df=5).pdf(values) for mean in means], 1)
    np.testing.assert_allclose(
        Clusters(means, metric)(values), densities / densities.sum(axis=1, keepdims=True), rtol=1e-6
    )


def gathered(values, targets):
    return Evidence(values, np.ones(len(values), int), targets, len(set(targets)))


def blobs(rng, counts, centres, labels=1, devices=3):
    owners = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    targets = np.tile(np.arange(devices), labels)
    owners = np.concatenate([targets, owners])
    return gathered(centres[owners] + rng.standard_normal((len(owners), centres.shape[1])), targets)


def test_one_label_and_unlabelled_captures_come_near_bayes(rng):
    centres = np.eye(3, 12) * 4
    panel = judge_by_clusters(blobs(rng, [300] * 3, centres), rng)
    owners = np.arange(3000) % 3
    values = centres[owners] + rng.standard_normal((3000, 12))
    bayes = np.mean((values @ centres.T).argmax(axis=1) == owners)
    assert np.mean(panel(values).argmax(axis=1) == owners) > bayes - 0.01


def test_strangers_and_imbalance_do_not_move_the_devices(rng):
    centres = np.eye(5, 8) * 7
    panel = judge_by_clusters(blobs(rng, [400, 20, 20, 300, 300], centres, labels=3), rng)
    assert np.linalg.norm(panel.judges[0].means - centres[:3], axis=1).max() < 2


def test_one_spoilt_label_does_not_cost_a_device_its_cluster(rng):
    centres = np.eye(3, 8) * 7
    seen = blobs(rng, [300] * 3, centres, labels=10)
    seen.values[0] += 30 * np.eye(8)[1]
    means = judge_by_clusters(seen, rng).judges[0].means
    assert np.linalg.norm(means - centres, axis=1).max() < 0.5


def rings(rng, devices):
    angles = rng.uniform(0, 2 * np.pi, len(devices))
    circle = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    linked = np.where(devices[:, None], circle[:, [0, 2, 1]], circle)
    return linked + np.outer(devices, [1, 0, 0]) + 0.04 * rng.standard_normal(circle.shape)


def test_neighbours_follow_two_linked_rings_and_win_the_audition(rng):
    owners = np.arange(600) % 2
    seen, test = gathered(rings(rng, owners), owners[:24]), rings(rng, owners)
    graph, graph_hits = audition(seen, judge_by_neighbours, rng)
    _, cluster_hits = audition(seen, judge_by_clusters, rng)
    assert np.mean(graph(test).argmax(axis=1) == owners) > 0.95
    assert graph_hits.sum() > cluster_hits.sum()


@pytest.mark.parametrize("labels", [1, 2, 7])
def test_a_rehearsal_never_holds_the_captures_that_it_is_tried_on(labels, rng):
    seen, tried = blobs(rng, [20] * 3, np.eye(3) * 9, labels), set()
    for rehearsal, held in rehearsals(seen, judge_by_clusters(seen, rng), rng):
        assert not np.isin(seen.values[held], rehearsal.values).any()
        assert set(rehearsal.targets) == {0, 1, 2}
        tried |= set(held)
    assert tried == set(range(3 * labels))


def test_the_selection_is_bounded_and_keeps_every_device_and_whole_captures(rng, monkeypatch):
    monkeypatch.setattr(evidence, "_MOST_WINDOWS", 12)
    data = toy_data(labels=40, unlabeled=300)
    data.unlabeled_captures[:] = rng.integers(100, size=300)
    selection = Selection.draw(data, rng)
    assert np.bincount(selection.targets).tolist() == [4, 4, 4]
    assert 12 < len(selection.windows) <= 24
    for rows in selection.unlabeled:
        same = data.unlabeled_captures == data.unlabeled_captures[rows[0]]
        assert sorted(rows) == np.flatnonzero(same).tolist()
