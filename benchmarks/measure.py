"""What every benchmark uses to measure and to report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).parents[2] / "shared"
TOOLSIM = [sys.executable, "-m", "tool_simulation"]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time that `work` takes in this process."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def command_cost(*command: object, env: dict[str, str] | None = None) -> Cost:
    """Runs a command, which must succeed."""
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        env=os.environ | (env or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed:\n{errors.decode()}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def report(
    what: str, figure: float, *, at_most: float | None = None, at_least: float | None = None
) -> None:
    """Prints one figure, and whether it meets its target."""
    verdict = ""
    if at_most is not None:
        verdict = f"{'met' if figure <= at_most else 'MISSED'} (at most {at_most:g})"
    if at_least is not None:
        verdict = f"{'met' if figure >= at_least else 'MISSED'} (at least {at_least:g})"
    print(f"{what:<72} {figure:>10,.2f}  {verdict}", flush=True)
