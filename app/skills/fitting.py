"""Fitting an arm's model to what a sensor sees of it. docs/fitting.md is the manual."""

import dataclasses
import os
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
        if not (sensor and sensor.measures == "tip" and sensor.dimensions in USUAL_SECONDS):
            raise BadInputError(
                "a fit needs a sensor on the tip that gives a pixel or a point in metres: "
                "see [sensor], or try --sensor webcam"
            )
        if os.path.lexists(out) or out.suffix != ".urdf" or not os.access(out.parent, os.W_OK):
            raise BadInputError(f"out must be a new .urdf file in a writable folder, not {out}")
        drawn = load_settings(None, arm=like).model if like else None
        if drawn and not (
            model.is_boxed and not drawn.is_boxed and len(drawn.joints) == len(model.joints)
        ):
            raise BadInputError(
                f"like names the model of an arm in a safe box, and it must have as many joints: "
                f"{like} has {len(drawn.joints)}, and {settings.arm} has {len(model.joints)}"
                + " and is no box"
                * (not model.is_boxed)
            )
        self.brief, self._out = Brief(model, sensor.pixels, drawn, keep_tip), out
        if self.brief.is_shapeless and (sensor.dimensions == 2 or keep_tip):
            raise BadInputError(
                "with no model there is no tip to keep, and one camera cannot tell the arm's "
                "size: use a sensor of three dimensions, or name what the arm is like"
            )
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
        except ArmFault as fault:
            refusal = str(fault) if fault.reason == "missed" else None
    try:
        if seen is not None:
            report = fitting.conclude(rig, seen)
            return Performance(Finding(report.figures, report.lines), session.ending)
    except BadFit as error:
        refusal = str(error)
    found = Finding({"refused": refusal}, [f"No fit was written: {refusal}."] * bool(refusal))
    return Performance(found, session.ending, True)
