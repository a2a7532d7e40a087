import asd_core


def test_an_alarm_that_the_filter_brings_out_says_so(data):
    fan = data / "mimii" / "fan" / "id_02"
    healthy, faulty = sorted((fan / "normal").iterdir())[:5], fan / "abnormal" / "00000001.flac"
    for name, is_said in (("spatial", True), ("none", False)):
        why = asd_core.train(healthy, filter=name).explain(faulty)
        assert why.changes
        assert any("filtered out" in note for note in why.notes) == is_said
