"""How long it takes to start, against a bare interpreter."""

import sys

from benchmarks.measure import TOOLSIM, command_cost, report


def quickest(*command: str) -> float:
    return min(command_cost(*command).wall_s for _ in range(15))


if __name__ == "__main__":
    bare = quickest(sys.executable, "-c", "pass")
    importing = quickest(sys.executable, "-c", "import tool_simulation")
    report("import tool_simulation / bare interpreter", importing / bare, at_most=8)
    report("toolsim --help / bare interpreter", quickest(*TOOLSIM, "--help") / bare, at_most=25)
