"""Guesses from a clip's name and folders. Where a name is unclear, nothing is guessed."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from asd_core.metadata.speeds import rpm_in_name
from asd_core.metadata.times import find_time

_HEALTHY = "normal|healthy|ok|okay|good|baseline"
_FAULTY = (
    "abnormal|anomal(?:y|ies|ous)|faults?|faulty|ng|nok|bad|broken|damaged|defects?|defective|"
    "unhealthy"
)
_EQUIPMENT = (
    "pump|fan|valve|slider|motor|engine|gear|gearbox|bearing|compressor|blower|conveyor|turbine|"
    "generator|press|mill|spindle|chiller|mixer|crusher|lathe|drill|saw|robot|machine|hvac|ahu"
)
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_NEAR_FOLDERS = 3
"""Folders further up are taken to be about the computer rather than the clip."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", re.IGNORECASE)


_GAP = r"[-_ ]?"
_LABEL = _words(
    rf"(?P<clean>(?:machine{_GAP}only))|(?P<noise>(?:noise|background){_GAP}only)|"
    rf"(?P<faulty>(?:not|non?){_GAP}(?:{_HEALTHY}))|"
    rf"(?P<healthy>(?:not|non?|without){_GAP}(?:{_FAULTY})|(?:fault|defect){_GAP}free|"
    rf"(?:{_HEALTHY})(?!{_GAP}(?:speed|load)))|"
    rf"(?:{_FAULTY})(?!{_GAP}(?:detect|diagnos|sound{_GAP}detect))"
)
# "bearing_noise.wav" is no noise-only recording, so these count only as a whole name.
_WHOLE_LABELS = {"clean": "clean", "noise": "noise", "noises": "noise", "background": "noise"}
_CONDITION = _words(
    rf"\d+rpm|\d{{2,}}[-_ ]rpm|rpm{_GAP}\d{{2,}}|"
    rf"(?:load|speed){_GAP}\d+(?!\d|[-_]\d\d[-_])%?|"
    rf"(?:no|low|half|normal|high|full){_GAP}(?:load|speed)"
)
_UNIT = re.compile(rf"(?:id|unit|section){_GAP}\d+", re.IGNORECASE)
_SITTING = re.compile(rf"(?:take|session|sitting){_GAP}\d+", re.IGNORECASE)
_PIECE = re.compile(
    rf"(.*[^\W_])[-_ ]+(?:cut|segment|seg|chunk|slice){_GAP}\d+|(.*\d)[-_ ]+part{_GAP}\d+",
    re.IGNORECASE,
)
_NOISE_LEVEL = re.compile(r"(-|min)?(\d+)_?dB(?:_\w+)?", re.IGNORECASE)
_DCASE_2020 = re.compile(r"(?:(normal|anomaly)_)?(id_\d\d)_\d{8}")
_DCASE = re.compile(r"(section_\d\d)_((?:[a-z]+_)*)\d{4}(?:_.*)?")
_DCASE_FOLDER = re.compile(r"(?:(source|target)_)?(train|test|supplemental)(?:_rename)?")
_FILLER = _words(
    "recordings?|rec|audio|sounds?|clips?|samples?|data|dataset|files?|wavs?|flac|raw|new|old|"
    "train|training|test|testing|source|target|uploads?|exports?|archive|stereo|mono|folder|zoom|"
    "day|week|batch|ch|mic|and|to|check|unlabell?ed|unknown"
)
_NO_MACHINE = _words("downloads|desktop|documents|music|tmp|temp|home|users|inbox|route|round|dcim")
_NAMES_EQUIPMENT = _words(_EQUIPMENT)
_TAG = re.compile(r"(?!STE|REC|DR|WAV|MIC|AUD|PTT|VID|IMG)[A-Z]{1,3}-\d{2,4}[A-Z]?(?![^\W_])")
_EDGES = " _-.,()[]"


def path_parts(name: str) -> list[str]:
    """Split at either kind of slash, with accents in one form: macOS takes them apart."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    return [part for part in parts if part not in ("", ".", "..")]


def without_suffix(name: str) -> str:
    return re.sub(r"\.(?:[a-z][a-z0-9]{1,3}|3gp)$", "", name, flags=re.IGNORECASE)


def label_of(text: str) -> str:
    """The one label that a name or a table's cell states, or ""."""
    if whole := _WHOLE_LABELS.get(text.casefold().strip(_EDGES + "0123456789")):
        return whole
    found = {match.lastgroup or "faulty" for match in _LABEL.finditer(text)}
    if "clean" in found:
        found.discard("healthy")
    return found.pop() if len(found) == 1 else ""


def read_name(name: str) -> dict[str, Any]:
    """Fields of `ClipFacts`."""
    *folders, file = path_parts(name) or [""]
    folders = [re.sub(r"\.zip$", "", folder, flags=re.IGNORECASE) for folder in folders]
    stem = without_suffix(file)
    return _dcase(folders, stem) or _everyday(folders, stem)


def _dcase(folders: Sequence[str], stem: str) -> dict[str, Any] | None:
    if match := _DCASE_2020.fullmatch(stem):
        unit, tokens = match[2], [match[1]]
    elif match := _DCASE.fullmatch(stem):
        unit, tokens = match[1], match[2].split("_")
    else:
        return None
    if folders and (folder := _DCASE_FOLDER.fullmatch(folders[-1])):
        tokens, folders = [*tokens, *folder.groups()], folders[:-1]

    def first(*wanted: str) -> str:
        return next((token for token in tokens if token in wanted), "")

    label = {"normal": "healthy", "anomaly": "faulty"}.get(first("normal", "anomaly"), "")
    split = first("train", "test")
    if first("supplemental", "machine", "noise"):
        label, split = "clean" if "machine" in stem.split("_") else "noise", ""
    return {
        "machine": _machine_folder(folders),
        "unit": unit,
        "label": label or ("healthy" if split == "train" else ""),
        "split": split,
        "domain": first("source", "target"),
    }


def _everyday(folders: Sequence[str], stem: str) -> dict[str, Any]:
    near = folders[::-1][:_NEAR_FOLDERS]
    unit = next((folder for folder in near if _UNIT.fullmatch(folder)), "")
    found = find_time("/".join([*folders[-_NEAR_FOLDERS:], stem]))
    from_folder, from_file = _machine_folder(folders), _machine_in_file_name(stem)
    # "site B/pump 3_0800.wav" names its machine in the file; "pump 3/pump_0800.wav" does not.
    folder_is_sure = unit or _NAMES_EQUIPMENT.search(from_folder) or _TAG.match(from_folder)
    file_adds_number = re.search(r"\d", from_file) and not re.search(r"\d", from_folder + unit)
    prefer_file = from_file and (file_adds_number or not folder_is_sure)
    return {
        "machine": from_file if prefer_file else from_folder,
        "unit": unit,
        "label": _label([stem, *near]),
        "split": next((SPLITS[f.lower()] for f in near[:2] if f.lower() in SPLITS), ""),
        "domain": _domain(folders, stem, is_mimii=unit.startswith("id_")),
        "group": _group(folders, stem),
        "time": found[0] if found else None,
        "rpm": rpm_in_name([stem, *near]),
    }


def _label(nearest_first: Sequence[str]) -> str:
    labels = [label_of(part) for part in nearest_first]
    if set(labels[:2]) == {"healthy", "faulty"}:
        return ""
    if labels[0] == "healthy" and labels[1:2] in (["clean"], ["noise"]):
        return labels[1]
    return next(filter(None, labels), "")


def _domain(folders: Sequence[str], stem: str, *, is_mimii: bool) -> str:
    if is_mimii:
        # MIMII comes at three noise levels, as in -6_dB_fan.zip.
        levels = filter(None, map(_NOISE_LEVEL.fullmatch, folders[::-1]))
        return next((f"{'-' if m[1] else ''}{m[2]} dB" for m in levels), "")
    for part in [stem, *folders[::-1][:2]]:
        if conditions := _CONDITION.findall(part):
            return " ".join(re.sub("[-_ ]", "", each).lower() for each in conditions)
    return folders[-1].lower() if folders and folders[-1].lower() in ("source", "target") else ""


def _group(folders: Sequence[str], stem: str) -> str:
    """Only for names that say they are of one sitting, or pieces of one recording."""
    for depth in range(len(folders), max(0, len(folders) - 2), -1):
        if _SITTING.fullmatch(folders[depth - 1]):
            return "/".join(folders[:depth])
    if match := _PIECE.fullmatch(stem):
        return "/".join([*folders, match[1] or match[2]])
    match = _SITTING.search(stem)
    # In "take_07" the number counts files; in "take07_mic2" it gathers them.
    if match and match.end() < len(stem) and not stem[: match.start()][-1:].isalpha():
        return "/".join([*folders, stem[: match.end()]])
    return ""


def _without_facts(text: str) -> str:
    """What comes before a date, less labels and operating conditions."""
    if found := find_time(text):
        text = text[: found[1]] or re.sub(r"^[\d_.:T -]+", "", text)
    text = _CONDITION.sub("", _LABEL.sub("", text))
    return re.sub(r"([-_ ])[-_ ]+", r"\1", text).strip(_EDGES)


def _machine_folder(folders: Sequence[str]) -> str:
    for folder in folders[::-1][: _NEAR_FOLDERS + 1]:
        if _NO_MACHINE.match(folder) or folder.endswith(":"):
            break
        name = _without_facts(folder)
        structural = _UNIT.fullmatch(name) or _SITTING.fullmatch(name) or label_of(name)
        if not structural and re.search(r"[^\W\d_]", _FILLER.sub("", name)):
            return name
    return ""


def _machine_in_file_name(stem: str) -> str:
    if tag := _TAG.match(stem):
        return tag[0]
    marks = [match.start() for p in (_LABEL, _CONDITION, _SITTING) if (match := p.search(stem))]
    marks += [found[1]] if (found := find_time(stem)) else []
    # Before a date or a label, a number is the machine's. At the end, it counts the clips.
    name = stem[: min(marks)] if marks else ""
    if not _NAMES_EQUIPMENT.search(name):
        name = re.sub(r"(?:[-_ (]+\d+\)?|\d{3,})$", "", _without_facts(stem))
    if not (equipment := _NAMES_EQUIPMENT.search(name)):
        return ""
    number = re.match(rf"{_GAP}(?:\d+[A-Za-z]?|[A-Z])(?![^\W_])", name[equipment.end() :])
    return name[: equipment.end() + (number.end() if number else 0)].strip(_EDGES)
