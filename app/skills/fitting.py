"""Fitting an arm's model to what a sensor sees of it. docs/fitting.md is the manual."""

import dataclasses
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.errors import ArmFault, BadFit
from gibbsarm.controller.files import write_atomically
from gibbsarm.controller.fitting.fit import Brief, fit
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.findings import Finding
from gibbsarm.rigs.arm_session import open_session
from gibbsarm.rigs.pilot import Pilot
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.surveying import Surveying
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import RunSettings, load_settings
from gibbsarm.sim.urdf import urdf_bytes
from gibbsarm.skills.fit_report import describe
from gibbsarm.skills.skill import Performance

# By the sensor's dimensions, and with no model.
USUAL_SECONDS, SHAPELESS_SECONDS = {3: 20, 2: 60}, 30
LEAST_SECONDS, MOST_SECONDS = 10, 600


@dataclass(frozen=True)
class FitReport:
    path: Path
    figures: dict[str, Any]
    lines: list[str] = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Fitting:
    """Making one checks all that can be checked before the arm moves."""

    def __init__(
        self,
        settings: RunSettings,
        out: Path,
        seconds: float | None,
        like: str | None,
        keep_tip: bool,
    ) -> None:
        sensor, model = settings.sensor, settings.model
        drawn = load_settings(None, arm=like).model if like else None
        self.brief, self._out = Brief(model, sensor.pixels, drawn, keep_tip), out
        for is_wrong, why in (
            (
                not (sensor and sensor.measures == "tip" and sensor.dimensions in USUAL_SECONDS),
                "a fit needs a sensor that gives the tip's pixel, or its place in metres: such as "
                "webcam on a real arm, and tracker or camera in simulation",
            ),
            (
                os.path.lexists(out),
                f"{out} already exists, and a fit never overwrites: name another",
            ),
            (out.suffix != ".urdf", f"out must be a new .urdf file, not {out}"),
            (not isinstance(keep_tip, bool), f"keep_tip must be True or False, not {keep_tip!r}"),
            (
                drawn and not model.is_boxed,
                f"like is for an arm in a safe box, and {model.name} is no box",
            ),
            (
                drawn and (drawn.is_boxed or len(drawn.joints) != len(model.joints)),
                f"like must name a model with as many joints as the box: {len(model.joints)}",
            ),
            (
                self.brief.is_shapeless and sensor.dimensions == 2,
                "one camera cannot tell an unknown arm's size: use a sensor of three dimensions, "
                "or name what the arm is like",
            ),
            (self.brief.is_shapeless and keep_tip, "with no model there is no tip to keep"),
        ):
            if is_wrong:
                raise BadInputError(why)
        try:
            tempfile.NamedTemporaryFile(dir=out.parent).close()
        except OSError as error:
            raise BadInputError(f"{out} cannot be written: {error.strerror}") from None
        usual_s = SHAPELESS_SECONDS if model.is_boxed else 0
        usual_s = max(usual_s, USUAL_SECONDS[sensor.dimensions])
        given_s = usual_s if seconds is None else seconds
        self.seconds = checks.number("seconds", given_s, LEAST_SECONDS, MOST_SECONDS)

    def survey(self, pilot: Pilot) -> Sightings:
        with pilot.session.attendant.progress("Seconds", int(self.seconds)) as show:
            return Surveying(pilot, self.brief, show).run(self.seconds)

    def conclude(self, rig: ArmRig, seen: Sightings) -> FitReport:
        done = fit(self.brief, seen)
        assert done.model.fit
        findings = dataclasses.replace(done.model.fit, readings=rig.readings)
        write_atomically(self._out, [urdf_bytes(dataclasses.replace(done.model, fit=findings))])
        found = describe(self.brief, done, seen)
        found.add(f"Use it with --arm {self._out}", out=str(self._out))
        return FitReport(self._out, found.figures, found.lines)


def fit_arm(venue: Venue, settings: RunSettings, fitting: Fitting) -> Performance:
    """In a session of its own, which ends before the solving begins."""
    seen, refusal = None, None
    with venue.open_rig(settings) as rig, open_session(rig, venue.attendant) as session:
        try:
            seen = fitting.survey(Pilot(session, rig))
        except (ArmFault, BadFit) as error:
            refusal = str(error) if getattr(error, "reason", "missed") == "missed" else None
    try:
        if seen is not None:
            report = fitting.conclude(rig, seen)
            return Performance(Finding(report.figures, report.lines), session.ending)
    except BadFit as error:
        refusal = str(error)
    found = Finding({"refused": refusal}, [f"No fit was written{f': {refusal}' * bool(refusal)}."])
    return Performance(found, session.ending, True)
