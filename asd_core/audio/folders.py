"""Lists a folder as people see it: through links, and without what systems hide."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from asd_core.audio.kinds import is_bin, is_litter


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    bins: list[Path] = field(default_factory=list)
    links: list[Path] = field(default_factory=list)
    """The linked folders that were followed."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Folders, with why."""


def list_folder(folder: Path) -> Listing:
    """Each folder is listed once, under its own name rather than a link's."""
    listing, seen = Listing(), set()

    def note(error: OSError) -> None:
        cause = f"The folder could not be read ({error.strerror}). Check that you can open it."
        listing.unreadable[Path(error.filename)] = cause

    tops = [folder]
    for top in tops:
        for parent, children, names in os.walk(top, onerror=note):
            if (real := os.path.realpath(parent)) in seen:
                children.clear()
                continue
            seen.add(real)
            if top != folder and Path(parent) == top:
                listing.links.append(top)
            inside = [Path(parent, name) for name in sorted(children) if not is_litter(name)]
            listing.bins += [each for each in inside if is_bin(each.name)]
            inside = [each for each in inside if not is_bin(each.name)]
            children[:] = [each.name for each in inside]
            tops += filter(os.path.islink, inside)
            listing.files += [Path(parent, name) for name in names if not is_litter(name)]
    return listing
