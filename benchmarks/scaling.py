"""How the time of a `step` and the memory grow, up to ten times the usual size."""

import time

import numpy as np
from matplotlib.figure import Figure
from tables import heading, row

from gibbsarm.controller import Controller
from gibbsarm.controller.learning.settings import PAPER
from gibbsarm.controller.tasks.settings import REACH_CONTROLLER

FACTORS = (1, 2, 3, 5, 7, 10)
USUAL = {"Paper settings": (PAPER, 8), "Reach settings": (REACH_CONTROLLER, 5)}
ALLOWED_POWERS = {"tiles": 1, "sweeps": 1, "action dimensions": 2}
ROUNDS, STEPS = 9, 100
STATES = list(np.random.default_rng(0).random((STEPS, 8)))


def grown(settings, actions, what, factor):
    if what == "action dimensions":
        actions *= factor
    else:
        settings = settings.changed({what: getattr(settings, what) * factor})
    controller = Controller([0] * 8, [1] * 8, [0] * actions, [1] * actions, **vars(settings))
    controller.act(STATES[0])
    return controller


def step_seconds(controller):
    began = time.perf_counter()
    for state in STATES:
        controller.step(-state[0], state)
    return (time.perf_counter() - began) / STEPS


def growth(settings, actions, what):
    """Time and memory at each factor, as multiples of the usual. The sizes take turns."""
    controllers = [grown(settings, actions, what, factor) for factor in FACTORS]
    seconds = np.median([[*map(step_seconds, controllers)] for _ in range(ROUNDS)], axis=0)
    sizes = np.array([controller.memory_bytes for controller in controllers])
    return {"time": seconds / seconds[0], "memory": sizes / sizes[0]}


def measure(findings):
    lines = [heading("Ten times the", "Allowed", *(f"{n}: time, memory" for n in USUAL))]
    figure, is_met = Figure((11, 3.6), layout="constrained"), dict.fromkeys(USUAL, True)
    for axes, (what, power) in zip(figure.subplots(1, 3), ALLOWED_POWERS.items(), strict=True):
        allowed, cells = np.power(FACTORS, power), []
        axes.loglog(FACTORS, allowed, color="#999999", label="Linear, or quadratic")
        for (name, usual), colour in zip(USUAL.items(), ("#d9541e", "#1f4e79"), strict=True):
            grew = growth(*usual, what)
            for (kind, multiples), style in zip(grew.items(), ("o-", "s:"), strict=True):
                axes.loglog(FACTORS, multiples, style, color=colour, label=f"{name}: {kind}")
                is_met[name] &= bool((multiples <= allowed).all())
            cells.append(", ".join(f"{multiples[-1]:.1f}" for multiples in grew.values()))
        axes.set(xlabel=f"{what}, as a multiple of the usual", ylabel="multiple of the usual")
        axes.set_xticks(FACTORS, FACTORS)
        marks = [mark for mark in (1, 2, 5, 10, 20, 50, 100) if mark <= allowed[-1]]
        axes.set_yticks(marks, marks)
        axes.minorticks_off()
        lines.append(row(what, allowed[-1], *cells))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    findings.table("scaling", lines)
    findings.plot("scaling", figure)
    for name in USUAL:
        claim = f"{name}: linear in tiles and sweeps, and quadratic in action dimensions"
        findings.target(claim, is_met[name])
