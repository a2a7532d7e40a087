"""What marking a few clips of a new operating condition healthy does, through the workspace.

    python -m benchmarks.adapting [--draws 10]

The valve is trained on half of its source-domain healthy clips. Five target-domain healthy clips
are then marked healthy as Review marks them, and it is retrained. Both models judge the same
clips, none of them trained on. Each draw takes another half and another five.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from statistics import mean

from asd_core.evaluation.markdown import markdown_table
from asd_core.workspace.importing import import_recordings
from asd_core.workspace.review import decide
from asd_core.workspace.training import train_model
from asd_core.workspace.workspace import Workspace
from benchmarks.sets import add_data_option

MARKED = 5
_ROWS = {
    ("target", "healthy"): "False alarms, target domain",
    ("source", "healthy"): "False alarms, source domain",
    ("target", "faulty"): "Recall, target domain",
    ("source", "faulty"): "Recall, source domain",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10)
    add_data_option(parser)
    options = parser.parse_args()
    shares = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        machine = workspace.machines.add("Valve")
        import_recordings(workspace, options.data / "dcase2023" / "valve" / "test", machine.id)
        clips = workspace.clips.of(machine.id)
        kinds = {kind: [c for c in clips if (c.domain, c.guess) == kind] for kind in _ROWS}
        for draw in range(options.draws):
            rng = random.Random(draw)
            source = kinds["source", "healthy"]
            trained = rng.sample(source, len(source) // 2)
            marked = rng.sample(kinds["target", "healthy"], MARKED)
            for clip in clips:
                workspace.clips.restore_label(clip)
            workspace.clips.label([clip.id for clip in trained], "healthy")
            before = train_model(workspace, machine.id)
            for clip in marked:
                decide(workspace, clip, "healthy")
            for when, record in enumerate((before, train_model(workspace, machine.id))):
                verdicts = dict(workspace.scores.select(machine.id, ("clip", "verdict"), record.id))
                for kind, members in kinds.items():
                    judged = [verdicts[c.id] for c in members if c not in trained + marked]
                    shares[kind, when].append(judged.count("anomalous") / len(judged))
        workspace.catalogue.close()
    rows = [
        [title, *(f"{mean(shares[kind, when]):.1%}" for when in (0, 1))]
        for kind, title in _ROWS.items()
    ]
    print(markdown_table([f"Mean of {options.draws} draws", "Before", f"After {MARKED}"], rows))


if __name__ == "__main__":
    main()
