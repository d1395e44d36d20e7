"""`features`, `demodfit`, `errornet` and `auto`."""

import dataclasses
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from helpers import noise, result_of, tone, toy_context, toy_data
from transmitters import Radio, accuracy, training_data

from rffbench.backbones.resnet1d import ResNet1d
from rffbench.bench.models.encoding import decode, encode
from rffbench.methods.auto import Auto
from rffbench.methods.demodfit import Demodfit
from rffbench.methods.errornet import Errornet
from rffbench.methods.features import Features
from rffbench.methods.method import Unsuited
from rffbench.methods.receivers.single_carrier import SingleCarrier
from rffbench.methods.training.network import NetworkClassifier

METHODS = [Features(), Demodfit(), Auto(network_windows=0)]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda m: type(m).__name__)
RADIO = Radio("16qam", 3.3, 0.25, samples=320)


@cache
def radios(count, seed, back_offs=(4, 6, 9)):
    rng = np.random.default_rng(seed)
    return [RADIO.windows(rng, count, back_off=back_off) for back_off in back_offs]


@cache
def trained(method):
    return method.fit(training_data(radios(1, 0), radios(30, 1)), toy_context()).classifier


def test_from_one_label_and_no_hints_demodfit_names_qam_radios_that_features_cannot():
    assert accuracy(trained(METHODS[1]), radios(40, 2)) > 0.95
    assert accuracy(trained(METHODS[0]), radios(40, 2)) < 0.7


def test_auto_picks_the_receiver_there():
    assert isinstance(trained(METHODS[2]).leader.measurer.extractor, SingleCarrier)
    assert accuracy(trained(METHODS[2]), radios(40, 2)) > 0.95


@every_method
def test_a_window_is_judged_alone_and_at_any_level(method):
    classifier, windows = trained(method), np.concatenate(radios(40, 2))
    for function in (classifier, lambda some: classifier.examine(some)[1]):
        together = function(windows)
        assert together.dtype == np.float32
        np.testing.assert_array_equal(function(windows[110:111]), together[110:111])
        np.testing.assert_array_equal(function(1024 * windows), together)
        assert np.isfinite(function(0 * windows[:1])).all()
        assert len(function(windows[:0])) == 0
    np.testing.assert_allclose(classifier(windows).sum(axis=1), 1, atol=1e-5)


def leaves(value):
    if dataclasses.is_dataclass(value):
        assert type(value).__module__.startswith("rffbench.methods")
        assert vars(value).keys() == {field.name for field in dataclasses.fields(value)}
        value = tuple(vars(value).values())
    return [leaf for item in value for leaf in leaves(item)] if type(value) is tuple else [value]


@every_method
def test_a_classifier_is_real_arrays_and_json_scalars(method):
    for leaf in leaves(trained(method)):
        assert type(leaf) in (np.ndarray, float, int, str, type(None))
        assert not np.iscomplexobj(leaf)


def test_loading_a_classifier_imports_nothing_slow():
    code = "import sys, rffbench.methods.auto; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert not {"sklearn", "scipy.signal", "scipy.stats"} & set(loaded)


@every_method
def test_identical_radios_score_chance(method):
    same = (6, 6, 6)
    data = training_data(radios(3, 3, same), radios(10, 4, same))
    classifier = method.fit(data, toy_context()).classifier
    assert accuracy(classifier, radios(40, 5, same)) == pytest.approx(1 / 3, abs=0.13)


@pytest.mark.parametrize(
    ("back_offs", "shuffled", "least", "most"),
    [((4, 6, 9), False, 0.9, 1), ((6, 6, 6), False, 0.2, 0.47), ((4, 6, 9), True, 0, 0.6)],
)
def test_errornet_names_radios_only_if_they_differ_and_the_labels_are_true(
    back_offs, shuffled, least, most
):
    data = training_data(radios(10, 0, back_offs), radios(30, 1, back_offs))
    if shuffled:  # each device's captures get every label about as often
        data = dataclasses.replace(data, targets=np.arange(30) % 3)
    context = toy_context(budget=4000, backbone=ResNet1d(width=8))
    saved = decode(encode(Errornet().fit(data, context).classifier), [])
    assert least <= accuracy(saved, radios(40, 2, back_offs)) <= most


def tones(count, seed, devices=4):
    rng = np.random.default_rng(seed)
    return [np.stack([tone(rng, k, 64) for _ in range(count)]) for k in range(devices)]


@pytest.mark.parametrize("method", [Features(), Features(classifier="logistic"), METHODS[2]])
@pytest.mark.parametrize("devices", [2, 3])
def test_tones_are_named_and_a_stranger_lies_further_from_the_labels(method, devices):
    data = training_data(tones(4, 0, devices), tones(10, 1, devices))
    classifier = method.fit(data, toy_context()).classifier
    *known, stranger = tones(20, 2, devices + 1)
    assert accuracy(classifier, known) == 1

    def gaps(windows):
        differences = classifier.examine(windows)[1][:, None] - classifier.examine(data.labeled)[1]
        return np.linalg.norm(differences, axis=2).min(axis=1)

    assert gaps(stranger).min() > np.quantile(gaps(np.concatenate(known)), 0.95)


@pytest.mark.parametrize("method", [METHODS[0], METHODS[2]])
def test_shuffled_labels_score_chance(method):
    data, scores = training_data(tones(3, 0), tones(6, 1)), []
    for seed in range(8):
        shuffled = np.random.default_rng(seed).permutation(data.targets)
        fit = method.fit(dataclasses.replace(data, targets=shuffled), toy_context(budget=100))
        scores.append(accuracy(fit.classifier, tones(10, 2)))
    assert np.mean(scores) == pytest.approx(1 / 4, abs=0.2)


def test_demodfit_says_why_it_cannot():
    with pytest.raises(Unsuited, match="symbol"):
        Demodfit().fit(training_data(tones(4, 0)), toy_context())


@pytest.mark.parametrize("method", [METHODS[0], METHODS[2]])
@pytest.mark.parametrize("shape", [(32,), (1, 2), (2, 5), (70, 9)])
@pytest.mark.parametrize(("labels", "unlabeled"), [(1, 0), (1, 1), (2, 9)])
def test_the_least_data_still_give_probabilities(method, shape, labels, unlabeled):
    data = toy_data(labels, unlabeled, shape)
    probabilities = method.fit(data, toy_context()).classifier(data.labeled)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def sawteeth(rng, count):
    """One rises slowly and falls at once, and the other is its reverse: no spectrum tells."""
    ramps = (np.arange(128) + rng.integers(16, size=(2, count, 1))) % 16 / 9
    rising, falling = (ramps + 0.05 * noise(rng, 2, count, 128)).astype(np.complex64)
    return [rising, falling[:, ::-1].copy()]


def test_auto_gives_the_vote_to_a_network_that_sees_what_the_fingerprints_cannot():
    rng = np.random.default_rng(0)
    context = toy_context(budget=6000, backbone=ResNet1d(width=8))
    fit = Auto().fit(training_data(sawteeth(rng, 100)), context)
    committee = fit.classifier
    assert isinstance(committee.others[-1], NetworkClassifier)
    assert committee.weights[-1] > 0.9
    assert accuracy(committee, sawteeth(rng, 50)) > 0.9
    assert 0 < fit.windows <= 6000


@pytest.mark.parametrize(("name", "least"), [("sl109h-pulses.npz", 95), ("wifi-csi-30.npz", 68)])
def test_auto_on_real_captures(real_data, name, least):
    result = result_of(dataset=str(real_data / name), method="auto", labels=1, first_seed=100)
    assert result.metrics["validation_accuracy"] > least
