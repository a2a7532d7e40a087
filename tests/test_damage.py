import subprocess
import sys
from pathlib import Path


def test_damaged_and_oversized_inputs_get_a_result_or_a_clear_error():
    """In a process of its own, for its cap on memory."""
    command = [sys.executable, "-m", "benchmarks.damage", "--count", "150", "--seed", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "154 inputs" in done.stdout
