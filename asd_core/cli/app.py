"""asd app"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

_PACKAGE = Path(__file__).parents[1]


def command(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next one free.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in your browser.")] = True,
) -> None:
    """Start the app, for this computer only. ASD_WORKSPACE moves its data."""
    installed = _PACKAGE / "webapp" / "app.py"
    script = installed if installed.exists() else _PACKAGE.parent / "app.py"
    # Streamlit takes its address and privacy settings from the .streamlit folder beside the script.
    arguments = [sys.executable, "-P", "-m", "streamlit", "run", str(script)]
    arguments += [f"--server.port={port}"] if port else []
    arguments += [] if browser else ["--server.headless=true"]
    if os.name == "nt":
        raise typer.Exit(subprocess.call(arguments))
    os.execv(sys.executable, arguments)
