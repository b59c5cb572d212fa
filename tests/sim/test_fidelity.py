import functools

import numpy as np
import pytest

import fidelity
from support import SHARED, each_engine, needs_official


@functools.cache
def drift(character, physics):
    distances = fidelity.drifts(fidelity.play_traces(SHARED, f"{character.title()}2014"), character, physics)
    assert len(distances) == 140
    return np.percentile(distances, [50, 90])


@needs_official
@pytest.mark.parametrize(("character", "most"), [("circle", (2.5, 8)), ("rectangle", (0.5, 6))])
def test_a_hundred_moves_end_near_the_recording(character, most):
    assert (drift(character, "pymunk") <= most).all()


@needs_official
@pytest.mark.parametrize("character", ["circle", "rectangle"])
def test_the_compiled_engine_drifts_little_more_than_the_reference(character):
    assert (drift(character, "compiled") <= 1.25 * drift(character, "pymunk")).all()


@each_engine
def test_the_two_together_end_near_the_recording(physics):
    distances = fidelity.joint_drifts(physics)
    assert distances.shape[1] > 400
    assert (np.percentile(distances, [50, 90], axis=1) <= [[1, 0.8], [9, 5.5]]).all()


@needs_official
@each_engine
def test_the_rectangles_impacts_end_near_the_recording(physics):
    official, _ = fidelity.scatter(fidelity.all_traces(SHARED), "rectangle", physics, seeds=0)
    assert np.percentile(official[:, 0], 75) < 10


@needs_official
@each_engine
def test_the_circles_noise_is_as_large_as_the_official_games(physics):
    official, ours = fidelity.scatter(fidelity.all_traces(SHARED), "circle", physics, seeds=5)
    ratios = np.percentile(ours, [75, 90], axis=0) / np.percentile(official, [75, 90], axis=0)
    assert ((ratios > 0.7) & (ratios < 1.3)).all(), ratios
