import numpy as np


def test_a_fault_is_scored_and_explained_though_a_slam_elsewhere_is_louder(rig, steady_model):
    windows = [rig.steady(100 + number) for number in range(8)]
    windows[1] += 8 * rig.strikes([2], seed=5)
    windows[5] += rig.tone(2400, 0.002)
    recording = rig.source(np.concatenate(windows))
    found = steady_model.assess(recording)
    slam, fault = found.windows[1], found.windows[5]
    assert (found.verdict, slam.cause, found.score) == ("anomalous", "event", slam.score)
    assert slam.score > fault.score
    assert "tone at 2,400 Hz" in steady_model.explain(recording).summary
    at_slam = steady_model.explain(recording, at_s=6)
    assert "did not raise the alarm. The worst stretch starts at 20.0 s" in at_slam.summary
    assert "One brief sound at 6.0 s" in at_slam.further[0]
