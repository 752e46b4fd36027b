"""Counts the arm64 instructions of gibbsarm's compiled code, from qemu's trace.

It builds as `make test-arm` does. The interpreter's own instructions are not counted.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tables import heading, row

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / "build/cross/arm64/python"
CALLS = 50
SET_UP = """
import sys
from gibbsarm.controller import Controller
from gibbsarm.skills import new_skill
from gibbsarm.rigs.simulated import SimulatedRig
import numpy as np
if sys.argv[1] == "maps":
    sys.exit(print(open("/proc/self/maps").read()))
"""
# Each does the same warm-up, and then as many calls as it is told.
WORK = {
    "A `step` at paper settings": """
c = Controller(*[[0] * 8, [1] * 8] * 2, preset="paper")
states = np.random.default_rng(0).random((20 + int(sys.argv[1]), 8))
action = c.act(states[0])
for state in states:
    action = c.step(-float(action[0] < 0.7), state)
""",
    "A whole tick of practice": """
skill = new_skill()
loop = SimulatedRig(skill.settings).loop
goals_m = np.array([[0.3, 0.1, 0.1], [0.2, -0.2, 0.3]])
task = skill.practice_task(skill.controller(), loop.guard, goals_m)
loop.run(task, 5 + int(sys.argv[1]))
""",
}


def our_addresses():
    maps = subprocess.check_output([PYTHON, "-c", SET_UP, "maps"], text=True)
    spans = re.findall(r"^(\w+)-(\w+) r.xp .*/gibbsarm/.*\.so$", maps, re.M)
    return ",".join(f"0x{start}..0x{end}" for start, end in spans)


def instructions(script, calls, addresses):
    sizes, runs, block = Counter(), Counter(), None
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace")
        logging = {"QEMU_LOG": "in_asm,exec,nochain", "QEMU_DFILTER": addresses}
        environment = os.environ | logging | {"QEMU_LOG_FILENAME": str(trace)}
        subprocess.run([PYTHON, "-c", SET_UP + script, str(calls)], check=True, env=environment)
        for line in trace.open():
            if line.startswith("Trace"):
                runs[int(line.split("/")[1], 16)] += 1
            elif line.startswith("IN:"):
                block = None
            elif line.startswith("0x"):
                address = int(line.split(":")[0], 16)
                block = block or address
                sizes[block] = (address - block) // 4 + 1
    assert runs.keys() <= sizes.keys()
    return sum(sizes[block] * count for block, count in runs.items())


def measure(findings):
    subprocess.run([ROOT / "tests/cross/run.sh", sys.executable], check=True, cwd=ROOT)
    lines, addresses = [heading("Work", "arm64 instructions")], our_addresses()
    for name, script in WORK.items():
        many, none = (instructions(script, calls, addresses) for calls in (CALLS, 0))
        lines.append(row(name, f"{round((many - none) / CALLS, -2):,.0f}"))
    findings.table("arm64", lines)
