"""The form that starts training, built from what each detector and filter declares."""

from dataclasses import replace
from typing import Any

import streamlit as st

from asd_core import extras
from asd_core.detectors.encoder.detector import EncoderSettings
from asd_core.detectors.registry import DEFAULT_DETECTOR, detector_class, detector_names
from asd_core.filters.registry import FILTER_CHOICES
from asd_core.settings import PRESETS, Setting, Value, declared_settings
from asd_core.workspace import training
from asd_core.workspace.machines import Machine
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.workspace import Workspace
from pages.widgets import place, shell
from pages.widgets.text import count, duration, escape
from pages.widgets.train.encoder import encoder_panel
from pages.widgets.train.weights import weights_panel

_FILTER_WORDS = {"auto": "Automatic", "none": "None"}
_PRESET_WORDS = {"quick": "Quick", "paper": "As in the paper"}


def train_form(workspace: Workspace, machine: Machine, available: training.Stock) -> None:
    usual = training.usual_options(workspace, machine)
    key = f"train_{machine.id}"
    names = detector_names()
    detector = st.selectbox(
        "Detector",
        names,
        index=names.index(usual.detector) if usual.detector in names else 0,
        format_func=lambda name: f"{name} (recommended)" if name == DEFAULT_DETECTOR else name,
        key=f"{key}_detector",
    )
    kind = detector_class(detector)
    st.caption(escape(kind.summary))
    key += f"_{detector}"
    same = detector == usual.detector
    options = usual if same else replace(usual, detector=detector, filter="auto", settings={})
    fixed = st.toggle(
        "The microphone is fixed in place",
        usual.fixed_installation,
        help="Then a change of level or speed counts as a fault. Leave it off for a hand-held "
        "recorder, where such a change only earns the verdict Check.",
        key=f"{key}_fixed",
    )
    poorer = training.would_know_less(workspace, machine, available)
    # A machine's first model needs no question, unless it is another than the one offered.
    use = (machine.model_id is None and same) or st.toggle(
        "Let it give this machine's verdicts",
        (same or detector == DEFAULT_DETECTOR or machine.model_id is None) and not poorer,
        help="Otherwise it scores every clip beside the model in use, for comparison.",
        key=f"{key}_use_{poorer}",
    )
    with st.expander("Filter and settings"):
        options = _advanced(replace(options, fixed_installation=fixed), key)
    installed = not (kind.extra and extras.missing(kind.extra))
    weights_missing = installed and bool(kind.needs.weights) and _asks_for_weights(options)
    obstacle = training.obstacle(options, available)
    if obstacle and not weights_missing:
        st.warning(escape(obstacle), icon=":material/block:")

    def train_all() -> str:
        queued = training.queue_every_detector(workspace, machine, options)
        if not queued:
            return "Every detector whose needs are met is trained and up to date."
        seconds = sum(training.estimate_seconds(each, available) for each in queued)
        return f"Training {count(len(queued), 'detector')}, which takes {duration(seconds)}."

    def train() -> None:
        training.queue_training(workspace, machine, options, use=use)
        place.move(model=None)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Train",
            type="primary",
            icon=":material/play_arrow:",
            disabled=bool(obstacle),
            on_click=shell.guarded(train),
            key="train",
        )
        st.button(
            "Train all",
            help="Every detector whose needs are met, to compare. The model in use stays in use.",
            disabled=bool(training.obstacle(TrainOptions(), available)),
            on_click=shell.guarded(train_all),
        )
        if not obstacle:
            st.caption(f"Takes {duration(training.estimate_seconds(options, available))}.")


def _asks_for_weights(options: TrainOptions) -> bool:
    settings = training.plan_for(options).settings
    return encoder_panel(settings) if isinstance(settings, EncoderSettings) else not weights_panel()


def _advanced(options: TrainOptions, key: str) -> TrainOptions:
    filter = st.selectbox(
        "Noise filter",
        FILTER_CHOICES,
        index=FILTER_CHOICES.index(options.filter),
        format_func=lambda name: _FILTER_WORDS.get(name, name),
        key=f"{key}_filter",
    )
    plan = training.plan_for(TrainOptions(options.detector, filter))
    interference = ""
    if plan.filter:
        st.caption(escape(plan.filter.summary))
        if plan.filter.needs.takes("interference"):
            interference = st.text_input(
                "A folder of noises to practise on (optional)",
                options.interference,
                key=f"{key}_interference",
            )
    preset = st.radio(
        "Preset",
        PRESETS,
        index=PRESETS.index(options.preset),
        format_func=_PRESET_WORDS.__getitem__,
        horizontal=True,
        key=f"{key}_preset",
    )
    earlier = options if preset == options.preset else TrainOptions()
    settings = _settings(plan.detector.Settings, earlier.settings, preset, key)
    filter_settings = {}
    if plan.filter and declared_settings(plan.filter.Settings):
        st.markdown(f"**The {plan.filter.name} filter**")
        given = earlier.filter_settings if filter == options.filter else {}
        filter_settings = _settings(
            plan.filter.Settings, given, preset, f"{key}_{plan.filter.name}"
        )
    seed = st.number_input("Seed", 0, 2**32 - 1, options.seed, key=f"{key}_seed")
    return replace(
        options,
        filter=filter,
        preset=preset,
        settings=settings,
        filter_settings=filter_settings,
        interference=interference.strip().strip('"'),
        seed=seed,
    )


def _settings(declaring: Any, given: dict[str, Any], preset: str, key: str) -> dict[str, Value]:
    """Only those that differ from the preset."""
    changed = {}
    for number, (name, declared) in enumerate(declared_settings(declaring).items()):
        if number % 2 == 0:
            columns = st.columns(2, vertical_alignment="bottom")
        with columns[number % 2]:
            usual = declared.preset_value(preset)
            value = _field(name, declared, given.get(name, usual), f"{key}_{preset}_setting_{name}")
        if value != usual:
            changed[name] = value
    return changed


def _field(name: str, declared: Setting, value: Any, key: str) -> Any:
    label = escape(name.replace("_", " ").capitalize() if len(name) > 1 else name)
    shared: dict[str, Any] = {"help": escape(declared.help), "key": key}
    if isinstance(declared.default, bool):
        return st.toggle(label, value, **shared)
    if declared.choices:
        return st.selectbox(label, declared.choices, declared.choices.index(value), **shared)
    if isinstance(declared.default, str):
        return st.text_input(label, value, **shared)
    number: Any = type(declared.default)
    low, high = (
        None if limit is None else number(limit) for limit in (declared.low, declared.high)
    )
    shared |= {"format": "%g", "step": abs(declared.default) / 10 or 0.1} if number is float else {}
    return st.number_input(label, low, high, number(value), **shared)
