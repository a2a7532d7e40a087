"""Fills a workspace with the synthetic machines: verdicts first, the papers' models later."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from asd_core.batch.parallel import parallel_map
from asd_core.progress import Progress, silent, span
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import plan_for, queue_training, train_model
from asd_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from asd_core.synthetic.demo import DemoClip, DemoMachine

# The pump's four microphones earn it the spatial filter unasked.
_LATER_MODELS = (
    TrainOptions("timbre-gmm"),
    TrainOptions("bands", filter="spectral"),
    TrainOptions("svd-ae"),
)


def start_demo(workspace: Workspace) -> Machine:
    """Queues the demo, and gives the machine that will be ready first."""
    from asd_core.synthetic.demo import demo_machines

    machines = []
    with workspace.catalogue.transaction():
        for number, scene in enumerate(demo_machines()):
            machines.append(_own_machine(workspace, scene))
            workspace.jobs.submit(
                demo_task,
                f"Setting up {machines[-1].name}",
                {"machine_id": machines[-1].id, "number": number},
                machine_id=machines[-1].id,
            )
        for machine in machines:
            workspace.jobs.submit(
                supplement_task,
                f"Adding machine-only and noise-only sound to {machine.name}",
                {"machine_id": machine.id, "number": machines.index(machine)},
                machine_id=machine.id,
            )
    return machines[0]


def demo_task(workspace: Workspace, progress: Progress, *, machine_id: int, number: int) -> None:
    scene = _scene(number)
    if earlier := scene.having("earlier"):
        _add_past(workspace, workspace.machines.get(machine_id), earlier)
    _add(workspace, machine_id, scene.having("healthy"), "healthy", span(progress, 0, 0.35))
    new = scene.having("new")
    clip_ids = _add(workspace, machine_id, new, "", span(progress, 0.35, 0.6))
    # The truth is kept as test labels: comparisons use them, and training never does.
    with workspace.catalogue.transaction():
        for clip, clip_id in zip(new, clip_ids, strict=True):
            if not (stored := workspace.clips.get(clip_id)).reviewed and not stored.label:
                label = "faulty" if clip.fault else "healthy"
                workspace.clips.annotate([clip_id], label=label, guess="", split="test")
    if workspace.machines.get(machine_id).model_id is None:
        train_model(workspace, machine_id, progress=span(progress, 0.6, 1))


def _add_past(workspace: Workspace, fan: Machine, earlier: Sequence["DemoClip"]) -> None:
    """What the fan's engineer knows: its mechanics, and the bearing that they replaced before."""
    from asd_core.explain.fault_frequencies import Bearing, Mechanics
    from asd_core.synthetic.machines import fan_rpm
    from asd_core.workspace.explaining import set_mechanics

    if fan.model_id or workspace.machines.baselines(fan.id)[1:]:
        return
    clip_ids = _add(workspace, fan.id, earlier, "faulty", silent)
    with workspace.catalogue.transaction():
        workspace.clips.annotate(clip_ids, fault="worn bearing", reviewed=True)
        workspace.machines.start_baseline(
            fan.id, earlier[-1].time + timedelta(days=1), "New bearing"
        )
        set_mechanics(workspace, fan, Mechanics(rpm=fan_rpm(), bearing=Bearing(9, 7.94, 39.04)))


def supplement_task(
    workspace: Workspace, progress: Progress, *, machine_id: int, number: int
) -> None:
    scene = _scene(number)
    _add(workspace, machine_id, scene.having("clean"), "clean", span(progress, 0, 0.5))
    _add(workspace, machine_id, scene.having("noise"), "noise", span(progress, 0.5, 1))
    for options in _lacking_models(workspace, machine_id):
        queue_training(workspace, workspace.machines.get(machine_id), options, use=False)


def can_start(workspace: Workspace) -> bool:
    """Whether any of the demo is missing, and not on its way. Starting again adds only that."""
    synthetic = [machine for machine in workspace.machines.all() if machine.synthetic]
    busy = {job.machine_id for job in workspace.jobs.all() if job.active}
    if any(machine.id in busy for machine in synthetic):
        return False
    return not synthetic or any(
        machine.model_id is None or _lacking_models(workspace, machine.id) for machine in synthetic
    )


def _lacking_models(workspace: Workspace, machine_id: int) -> list[TrainOptions]:
    models = workspace.models.of(machine_id)
    return [
        options
        for options in _LATER_MODELS
        if not (plan := plan_for(options)).detector.unavailable(plan.settings)
        and not any(
            record.detector == options.detector
            and (options.filter == "auto" or record.filter != "none")
            for record in models
        )
    ]


def _scene(number: int) -> "DemoMachine":
    from asd_core.synthetic.demo import demo_machines

    return demo_machines()[number]


def _own_machine(workspace: Workspace, scene: "DemoMachine") -> Machine:
    """Never a user's machine that happens to have the same name."""
    name = scene.name
    while (machine := workspace.machines.named(name)) and not machine.synthetic:
        name += " (demo)"
    machine = machine or workspace.machines.add(name, synthetic=True)
    workspace.machines.configure(machine.id, description=scene.story)
    return machine


def _add(
    workspace: Workspace,
    machine_id: int,
    clips: Sequence["DemoClip"],
    label: str,
    progress: Progress,
) -> list[int]:
    sources = []
    for source in parallel_map(lambda clip: clip.source(), clips):
        sources.append(source)
        progress(len(sources) / len(clips), "Generating recordings")
    return import_recordings(workspace, sources, machine_id, label=label).clip_ids
