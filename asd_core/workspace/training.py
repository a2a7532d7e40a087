"""Trains a machine's models from its labelled clips."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asd_core.audio.sources import Source, find_sources
from asd_core.detectors.registry import DEFAULT_DETECTOR, detector_names
from asd_core.errors import AsdError
from asd_core.metadata.facts import ClipFacts
from asd_core.progress import Progress, silent, span
from asd_core.settings import changed_settings
from asd_core.workspace.clips import Clip
from asd_core.workspace.known_faults import with_own_faults
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import FAULT_NAMES, TRAINABLE, ModelRecord, TrainOptions
from asd_core.workspace.scoring import assess_clips
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.api import Model
    from asd_core.training.plan import Plan

_LABEL_OF_ARGUMENT = {"clean": "clean", "noise": "noise", "faults": "faulty"}
_MOST_OTHER_MACHINES = 12
_LONG_ENOUGH_ALONE_S = 60
_QUICK_S = 15
"""The longest training that imports and verdicts may have to wait behind."""


@dataclass(frozen=True)
class Stock:
    """What a machine has to train on."""

    counts: dict[str, int]
    """By train()'s argument: healthy, clean, noise, faults, others."""
    healthy_s: float


def training_clips(workspace: Workspace, machine: Machine, label: str = "healthy") -> list[Clip]:
    condition = f"baseline_id = ? AND label = ? AND {TRAINABLE}"
    return workspace.clips.where(condition, machine.baseline_id, label)


def held_for_testing(workspace: Workspace, machine: Machine) -> list[int]:
    condition = "baseline_id = ? AND label = 'healthy' AND split = 'test'"
    return [clip.id for clip in workspace.clips.where(condition, machine.baseline_id)]


def other_machines(workspace: Workspace, machine: Machine) -> dict[str, list[Clip]]:
    """Their healthy clips, by name. Synthetic and real machines never teach each other."""
    found = {}
    for other in workspace.machines.all():
        if other.id != machine.id and other.synthetic == machine.synthetic:
            if clips := training_clips(workspace, other):
                found[other.name] = clips
            if len(found) == _MOST_OTHER_MACHINES:
                break
    return found


def stock(workspace: Workspace, machine: Machine) -> Stock:
    rows = workspace.catalogue.rows(
        f"""SELECT label, count(*), sum(duration_s) FROM clips
        WHERE baseline_id = ? AND {TRAINABLE} GROUP BY label""",
        machine.baseline_id,
    )
    totals = {label: (count, seconds) for label, count, seconds in rows}
    labels = {"healthy": "healthy"} | _LABEL_OF_ARGUMENT
    counts = {argument: totals.get(label, (0, 0))[0] for argument, label in labels.items()}
    counts["others"] = workspace.catalogue.value(
        f"""SELECT EXISTS (SELECT 1 FROM clips JOIN machines m ON m.id = machine_id
        WHERE m.id != ? AND synthetic = ? AND label = 'healthy' AND {TRAINABLE})""",
        machine.id,
        machine.synthetic,
    )
    return Stock(counts, totals.get("healthy", (0, 0))[1])


def plan_for(options: TrainOptions) -> "Plan":
    from asd_core.training.train import make_plan

    return make_plan(
        options.detector, options.filter, options.preset, options.settings, options.filter_settings
    )


def obstacle(options: TrainOptions, available: Stock) -> str | None:
    """Why this cannot be trained yet, with the remedy."""
    try:
        plan = plan_for(options)
        plan.detector.check_needs(plan.settings, available.counts)
        if plan.filter:
            plan.filter.check_needs(plan.filter_settings, available.counts)
    except (AsdError, ImportError) as error:
        return str(error)
    least, healthy = plan.detector.needs.least_clips, available.counts["healthy"]
    if healthy < least and available.healthy_s < _LONG_ENOUGH_ALONE_S:
        return (
            f"Needs at least {least} healthy recordings, or one of a minute or more; "
            f"there {'is' if healthy == 1 else 'are'} {healthy}. Add some on Clips."
        )
    return None


def train_model(
    workspace: Workspace,
    machine_id: int,
    options: TrainOptions | None = None,
    *,
    use: bool = True,
    progress: Progress = silent,
) -> ModelRecord:
    """Trains, scores and stores, here and now. Stopped halfway, it changes nothing.

    With `use`, the model gives the verdicts, unless it misses a confirmed fault that the model in
    use catches. Then it is only proposed.
    """
    options = options or TrainOptions()
    machine, model, signature, hashes = _fit(
        workspace, machine_id, options, span(progress, 0, 0.85)
    )
    step = span(progress, 0.85, 1)
    return _store(workspace, machine, model, options, signature, hashes, use=use, progress=step)


def _store(
    workspace: Workspace,
    machine: Machine,
    model: "Model",
    options: TrainOptions | None,
    signature: dict[str, str],
    hashes: Iterable[str],
    *,
    use: bool,
    progress: Progress,
) -> ModelRecord:
    """With the machine's known faults, and with its verdicts on every clip."""
    signature = signature | {FAULT_NAMES: workspace.models.fault_names(machine.id)}
    model = with_own_faults(workspace, machine, model)
    clips = workspace.clips.where("baseline_id = ? AND judged", machine.baseline_id)
    results = list(assess_clips(workspace, model, clips, progress))
    if use:
        _score_confirmed_faults(workspace, machine)
    progress(1, "Saving the model")
    with workspace.catalogue.transaction():
        models = workspace.models
        record = models.add(machine, model, options=options, signature=signature, hashes=hashes)
        workspace.scores.save(record, results)
        if use:
            (models.propose if workspace.scores.lost_faults(record) else models.put_in_use)(record)
    return record


def queue_remembering(workspace: Workspace, machine: Machine) -> None:
    title = f"Learning the faults of {machine.name}"
    workspace.jobs.submit(remember_task, title, {"machine_id": machine.id}, machine_id=machine.id)


def remember_task(workspace: Workspace, progress: Progress, *, machine_id: int) -> None:
    """A successor to the model in use that differs only in the faults that it knows."""
    machine, models = workspace.machines.get(machine_id), workspace.models
    if record := models.in_use(machine.baseline_id):
        as_before = record.options, record.signature, models.training_hashes(record.id)
        _store(workspace, machine, models.load(record), *as_before, use=True, progress=progress)


def _score_confirmed_faults(workspace: Workspace, machine: Machine) -> None:
    """By the model in use. One that no longer loads must not keep a new one from being trained."""
    if record := workspace.models.in_use(machine.baseline_id):
        faults = [clip for clip in workspace.scores.missing(record) if clip.label == "faulty"]
        with suppress(AsdError):
            if faults:
                model = workspace.models.load(record)
                workspace.scores.save(record, list(assess_clips(workspace, model, faults)))


def queue_training(
    workspace: Workspace, machine: Machine, options: TrainOptions, *, use: bool = True
) -> int:
    is_short = estimate_seconds(options, stock(workspace, machine)) <= _QUICK_S
    quick = is_short and plan_for(options).detector.cheap_to_refit
    filter = "" if options.filter in ("auto", "none") else f" with the {options.filter} filter"
    return workspace.jobs.submit(
        train_task,
        f"Training {options.detector}{filter} for {machine.name}",
        {"machine_id": machine.id, "options": asdict(options), "use": use},
        machine_id=machine.id,
        lane="quick" if quick else "slow",
    )


def usual_options(workspace: Workspace, machine: Machine) -> TrainOptions:
    """Those of the model in use, or of the last one that was, with its present false-alarm rate."""
    used = [each.model_id for each in workspace.machines.baselines(machine.id) if each.model_id]
    return _options_of(workspace, workspace.models.get(used[-1])) if used else TrainOptions()


def would_know_less(workspace: Workspace, machine: Machine, available: Stock) -> bool:
    """Whether the model in use was imported, and learned from more recordings than are here."""
    record = workspace.models.get(machine.model_id) if machine.model_id else None
    return bool(
        record and record.options is None and available.counts["healthy"] < record.healthy_count
    )


def proposal(workspace: Workspace, machine: Machine) -> ModelRecord | None:
    """The model that waits for a person's word, for as long as retraining would give the same."""
    record = workspace.models.proposed(machine.baseline_id)
    return record if record and not workspace.models.is_out_of_date(record) else None


def queue_retraining(workspace: Workspace, machine: Machine, record: ModelRecord) -> int:
    """A model's successor, from the clips as they are now. It takes over if the model is in use."""
    return queue_training(
        workspace, machine, _options_of(workspace, record), use=record.id == machine.model_id
    )


def _options_of(workspace: Workspace, record: ModelRecord) -> TrainOptions:
    options = record.options or _imported_options(workspace.models.load(record))
    return replace(options, false_alarm_rate=record.false_alarm_rate)


def _imported_options(model: "Model") -> TrainOptions:
    recipe, branch = model.recipe, model.branches[-1]
    was_asked_for = not recipe.filter_reason and recipe.filter != branch.detector.default_filter
    return TrainOptions(
        recipe.detector,
        recipe.filter if was_asked_for else "auto",
        recipe.preset,
        changed_settings(branch.detector.settings, recipe.preset),
        changed_settings(branch.filter.settings, recipe.preset) if branch.filter else {},
        fixed_installation=recipe.fixed_installation,
        seed=recipe.seed,
    )


def queue_every_detector(
    workspace: Workspace, machine: Machine, like: TrainOptions
) -> list[TrainOptions]:
    """Queues each detector whose needs are met and that has no up-to-date model, quickest first."""
    available = stock(workspace, machine)
    current = workspace.models.current(machine.baseline_id)
    done = [
        _options_of(workspace, record)
        for record in current
        if not workspace.models.is_out_of_date(record)
    ]
    shared = replace(like, filter="auto", settings={}, filter_settings={})
    every = (replace(shared, detector=name) for name in detector_names())
    ready = [each for each in every if each not in done and not obstacle(each, available)]
    for options in sorted(ready, key=lambda options: estimate_seconds(options, available)):
        first = machine.model_id is None and options.detector == DEFAULT_DETECTOR
        queue_training(workspace, machine, options, use=first)
    return ready


def queue_every_machine(workspace: Workspace) -> int:
    """Queues each machine that has no model, or one that is out of date, and gives how many."""
    queued = 0
    for machine in workspace.machines.all():
        in_use = workspace.models.in_use(machine.baseline_id)
        if in_use and (workspace.models.lacking_clips(in_use) or proposal(workspace, machine)):
            continue
        if in_use is None or workspace.models.is_out_of_date(in_use):
            options = usual_options(workspace, machine)
            if not obstacle(options, stock(workspace, machine)):
                queue_training(workspace, machine, options)
                queued += 1
    return queued


def estimate_seconds(options: TrainOptions, available: Stock) -> float:
    return plan_for(options).estimate_seconds(available.counts["healthy"], available.healthy_s)


def train_task(
    workspace: Workspace, progress: Progress, *, machine_id: int, options: dict[str, Any], use: bool
) -> str:
    record = train_model(workspace, machine_id, TrainOptions(**options), use=use, progress=progress)
    name = workspace.machines.get(machine_id).name
    if workspace.models.proposed(record.baseline_id) == record:
        return f"{record.title} misses confirmed faults of {name}, so it has not taken over."
    return f"{record.title} is ready for {name}." if use else ""


def _fit(
    workspace: Workspace, machine_id: int, options: TrainOptions, progress: Progress
) -> tuple[Machine, "Model", dict[str, str], list[str]]:
    """The machine as it was, its model, the clips' signature, and the supporting clips' hashes."""
    from asd_core.api import Model
    from asd_core.training.corpus import HealthyRecording
    from asd_core.training.plan import Extras
    from asd_core.training.train import Method, train_on

    plan = plan_for(options)
    needs = [plan.detector.needs, *([plan.filter.needs] if plan.filter else [])]
    taken = {a for a in (*_LABEL_OF_ARGUMENT, "others") if any(n.takes(a) for n in needs)}
    labels = {a: label for a, label in _LABEL_OF_ARGUMENT.items() if a in taken}
    with workspace.catalogue.transaction():
        machine = workspace.machines.get(machine_id)
        healthy = training_clips(workspace, machine)
        extras = {a: training_clips(workspace, machine, label) for a, label in labels.items()}
        signature = workspace.models.signature(machine.baseline_id, ["healthy", *labels.values()])
    if not healthy:
        raise AsdError(
            f"{machine.name} has no healthy recordings to learn from. Add some on Clips."
        )
    others = other_machines(workspace, machine) if "others" in taken else {}

    def sources(clips: Sequence[Clip]) -> list[Source]:
        return [workspace.clips.source(clip) for clip in clips]

    def recording(clip: Clip) -> HealthyRecording:
        facts = ClipFacts(
            label="healthy", domain=clip.domain, group=clip.group, time=clip.recorded, rpm=clip.rpm
        )
        return HealthyRecording(workspace.clips.source(clip), facts, clip.excluded, clip.keep)

    method = Method(**{k: value for k, value in asdict(options).items() if k != "interference"})
    support = Extras(
        **{argument: sources(clips) for argument, clips in extras.items()},
        interference=find_sources([Path(options.interference)] if options.interference else []),
        others={name: sources(clips) for name, clips in others.items()},
    )
    model = Model.of(train_on(list(map(recording, healthy)), method, support, progress))
    hashes = [clip.content_hash for clips in (*extras.values(), *others.values()) for clip in clips]
    return machine, model, signature, hashes
