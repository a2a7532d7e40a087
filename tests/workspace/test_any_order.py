"""Whatever is done, in whatever order, each clip ends with its own model's verdict."""

import tempfile
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.errors import AsdError
from asd_core.model.records import Cause
from asd_core.synthetic.machines import machine_sound
from asd_core.workspace import review, worker
from asd_core.workspace.importing import import_recordings, queue_import
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.scoring import keep_scored
from asd_core.workspace.training import queue_training, train_model
from asd_core.workspace.workspace import Workspace

machines = st.sampled_from([1, 2])
labels = st.sampled_from(["", "healthy", "faulty", "clean", "noise"])
picks = st.integers(0, 99)
patience = st.none() | st.integers(0, 30)
"""How many progress reports a job makes before it is cancelled."""
assessed = {}


@cache
def sound(number):
    """Every fourth is faulty, one is a stopped machine, and one cannot be read."""
    if number == 9:
        return b"RIFF, and no more"
    fault = {"fault": "bearing", "severity": 1} if number % 4 == 3 else {}
    samples = machine_sound("fan", seed=number, rate=8000, duration_s=1, **fault)
    return Audio(samples * (1e-3 if number == 10 else 1), 8000).encoded()


def label_state(clip):
    return clip.label, clip.guess, clip.split, clip.reviewed, clip.keep


class AnyOrder(RuleBasedStateMachine):
    @initialize()
    def start(self):
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace(self.folder.name)
        self.earlier = []
        """For each change of labels, what it replaced, by clip id."""
        for name in ("Fan", "Spare"):
            self.workspace.machines.add(name)
        healthy = [Source(f"{n}.wav", sound(n)) for n in (0, 1, 2, 4, 5)]
        import_recordings(self.workspace, healthy, 1, label="healthy")
        import_recordings(self.workspace, Source("3.wav", sound(3)), 1)
        train_model(self.workspace, 1)

    def teardown(self):
        self.workspace.catalogue.close()
        self.folder.cleanup()

    def clip(self, pick):
        clips = self.workspace.clips.where("1")
        return clips[pick % len(clips)]

    def work(self, patience=None):
        """As a page view and the workers do. The first job that lasts so long is cancelled."""
        reports, progress = Counter(), worker._Reporter.progress

        def impatient(reporter, share, message):
            reports[0] += 1
            reporter.cancelled |= reports[0] - 1 == patience
            progress(reporter, share, message)

        keep_scored(self.workspace)
        with (
            patch.object(worker._Reporter, "progress", impatient),
            patch.object(self.workspace.jobs, "tend"),
        ):
            while worker.run_waiting(self.workspace, "quick") | worker.run_waiting(
                self.workspace, "slow"
            ):
                pass

    def relabelling(self, change):
        before = {clip.id: label_state(clip) for clip in self.workspace.clips.where("1")}
        change()
        after = {clip.id: label_state(clip) for clip in self.workspace.clips.where("1")}
        self.earlier.append({n: state for n, state in before.items() if after[n] != state})

    @rule(machine=machines, first=st.integers(0, 14), label=labels, day=picks, patience=patience)
    def add(self, machine, first, label, day, patience):
        date = f"2025-01-{day % 28 + 1:02} " * (day % 2)
        uploads = [(f"{date}x{n}.wav", sound(n)) for n in range(first, first + 4)]
        queue_import(self.workspace, machine, uploads=uploads, label=label)
        self.relabelling(lambda: self.work(patience))

    @rule(some=st.lists(picks, min_size=1, max_size=3), label=labels)
    def label(self, some, label):
        clip_ids = [self.clip(pick).id for pick in some]
        self.relabelling(lambda: self.workspace.clips.label(clip_ids, label))

    @rule(pick=picks, label=st.sampled_from(["", "healthy", "faulty"]))
    def decide(self, pick, label):
        self.relabelling(lambda: review.decide(self.workspace, self.clip(pick), label))

    @rule(machine=machines)
    def undo(self, machine):
        expected = {clip.id: label_state(clip) for clip in self.workspace.clips.of(machine)}
        for step in reversed(self.earlier):
            if own := step.keys() & expected.keys():
                expected |= {clip_id: step.pop(clip_id) for clip_id in own}
                break
        if change := self.workspace.undo.last(machine):
            self.workspace.undo.take_back(machine, change)
        assert {c.id: label_state(c) for c in self.workspace.clips.of(machine)} == expected

    @rule(pick=picks, machine=machines)
    def move(self, pick, machine):
        self.workspace.clips.move([self.clip(pick).id], machine)

    @rule(pick=picks)
    def exclude(self, pick):
        self.workspace.clips.exclude(self.clip(pick).id, [(0.0, 0.2)])

    @rule(machine=machines, use=st.booleans(), patience=patience)
    def train(self, machine, use, patience):
        before = self.workspace.machines.get(machine)
        job_id = queue_training(self.workspace, before, TrainOptions(), use=use)
        self.work(patience)
        job = self.workspace.jobs.get(job_id)
        if not use or job.state != "done":
            assert self.workspace.machines.get(machine).model_id == before.model_id

    @rule(machine=machines, day=st.integers(0, 27))
    def start_baseline(self, machine, day):
        with suppress(AsdError):
            self.workspace.machines.start_baseline(machine, datetime(2025, 1, 1) + timedelta(day))

    @rule(machine=machines)
    def take_baseline_back(self, machine):
        with suppress(AsdError):
            self.workspace.machines.undo_baseline(machine)

    @rule(pick=picks, which=picks)
    def change_baseline(self, pick, which):
        clip = self.clip(pick)
        baselines = self.workspace.machines.baselines(clip.machine_id)
        self.workspace.machines.put_in_baseline([clip.id], baselines[which % len(baselines)].id)

    @rule(machine=machines, pick=picks, action=st.sampled_from(["use", "rate", "delete"]))
    def handle_model(self, machine, pick, action):
        if records := self.workspace.models.of(machine):
            record = records[pick % len(records)]
            if action == "use":
                used = self.workspace.models.use(record)
                assert self.workspace.machines.get(machine).model_id == used.id
            elif action == "rate":
                self.workspace.models.set_false_alarm_rate(record, (0.001, 0.2)[pick % 2])
            else:
                self.workspace.delete_model(record.id)

    def verdict(self, clip):
        """Worked out afresh, from the model's file and the sound."""
        record = self.workspace.models.in_use(clip.baseline_id)
        if record is None or clip.label in ("clean", "noise"):
            return None
        key = record.content_hash, record.false_alarm_rate, clip.content_hash, clip.excluded
        if key not in assessed:
            model = self.workspace.models.load(record)
            assessed[key] = model.assess(self.workspace.clips.source(clip), exclude=clip.excluded)
        return assessed[key]

    @invariant()
    def verdicts_and_counts_are_true(self):
        for status in review.fleet(self.workspace):
            present = self.workspace.clips.where("baseline_id = ?", status.machine.baseline_id)
            owed = [clip for clip in present if self.verdict(clip)]
            stored = [self.workspace.scores.get(c.id, status.machine.model_id) for c in owed]
            assert status.unscored == stored.count(None)
            assert not status.unscored or status.need is not review.Need.NOTHING
        self.work()
        for status in review.fleet(self.workspace):
            self.check(status)

    def check(self, status):
        machine, waiting = status.machine, Counter()
        clips = self.workspace.clips.of(machine.id)
        shown = dict(self.workspace.scores.select(machine.id, ("clip", "verdict")))
        baselines = {each.id for each in self.workspace.machines.baselines(machine.id)}
        for clip in clips:
            assert clip.baseline_id in baselines
            if (found := self.verdict(clip)) is None:
                assert shown[clip.id] in ("", "unusable")
                continue
            assert shown[clip.id] == found.verdict
            if clip.baseline_id == machine.baseline_id and not (clip.reviewed or found.trained_on):
                waiting[Cause.STOPPED if found.cause == Cause.STOPPED else found.verdict] += 1
        assert (status.clips, status.unscored) == (len(clips), 0)
        if machine.model_id:
            quiet = "learning" if status.still_learning else "normal"
            assert status.waiting == {quiet if k == "normal" else k: n for k, n in waiting.items()}


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=12, stateful_step_count=25)
