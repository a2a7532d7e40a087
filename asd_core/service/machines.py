"""The routes that give machines, their states and their cases."""

from typing import Any

from fastapi import APIRouter

from asd_core.service.context import Service
from asd_core.service.replies import Case, MachineState
from asd_core.workspace.machines import Machine
from asd_core.workspace.monitoring.cases import cases
from asd_core.workspace.monitoring.tracking import condition
from asd_core.workspace.workspace import Workspace

router = APIRouter(tags=["machines"])


@router.get("/machines", response_model=list[MachineState])
def list_machines(service: Service) -> list[dict[str, Any]]:
    """Every machine with its state, in order of name."""
    return [_state(service.workspace, each) for each in service.workspace.machines.all()]


@router.get("/machines/{name:path}/cases", response_model=list[Case])
def list_cases(service: Service, name: str) -> list[dict[str, Any]]:
    """The case behind the machine's state, then the others, latest first."""
    found = cases(service.workspace, service.machine(name))
    return [case.as_dict() for case in found if not case.is_stray]


@router.get("/machines/{name:path}", response_model=MachineState)
def read_machine(service: Service, name: str) -> dict[str, Any]:
    """A machine's state, the reason for it, and what to do."""
    return _state(service.workspace, service.machine(name))


def _state(workspace: Workspace, machine: Machine) -> dict[str, Any]:
    facts = {"trained": machine.model_id is not None, "synthetic": machine.synthetic}
    return {"machine": machine.name, **facts, **condition(workspace, machine).as_dict()}
