"""Recording an arm file from a limp arm that is moved by hand."""

import dataclasses
from pathlib import Path
from typing import Any

from gibbsarm.controller import BadInputError
from gibbsarm.controller.files import write_atomically
from gibbsarm.firmware_bridge.calibration import Calibration
from gibbsarm.firmware_bridge.calibration_files import arm_file_text
from gibbsarm.firmware_bridge.kits import kit_for
from gibbsarm.firmware_bridge.teaching import Teaching
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import load_settings


def teach_arm(
    venue: Venue, out: Path, ids: str | None, safe_box: bool, **options: Any
) -> Calibration:
    wiring = venue.wiring
    if safe_box and (not ids or wiring.load() or any(options.values())):
        raise BadInputError("--safe-box needs --ids, and takes no arm or calibration")
    model = load_settings(None, **options).model
    if model.is_boxed:
        raise BadInputError("to teach a box again, use --safe-box")
    if model.fit and not wiring.load():
        raise BadInputError("new zeros would undo the fit: teach the arm as drawn, and fit again")
    calibration = wiring.load_for(model)
    family, baud, _ = wiring.expected_servos(model)
    if family == "arduino":
        raise BadInputError("PWM servos cannot be taught by hand: use `gibbsarm init` and `jog`")
    if ids and safe_box:
        servo_ids = _named_ids(ids, [f"joint_{place + 1}" for place in range(ids.count(",") + 1)])
    elif calibration:
        servo_ids = {servo.name: servo.id for servo in calibration.servos}
    else:
        servo_ids = _named_ids(ids, [j.name for j in model.joints]) or kit_for(model).servo_ids

    with wiring.open_bus(family, baud, read_only=True) as bus:
        teaching = Teaching(bus, servo_ids, venue.attendant.until_ready, calibration)
        if safe_box:
            taught = dataclasses.replace(teaching.safe_box(), arm=out.stem)
            taught.box_model(str(out))
        else:
            taught = teaching.table_and_rest(model, calibration or teaching.joints(model))
            taught = dataclasses.replace(taught, arm=model.name)
    taught = dataclasses.replace(taught, bus=family, baud=baud)
    write_atomically(out, [arm_file_text(taught).encode()])
    return taught


def _named_ids(text: str | None, joint_names: list[str]) -> dict[str, int]:
    if text is None:
        return {}
    ids = [int(part) if part.strip().isdecimal() else -1 for part in text.split(",")]
    if not (
        len(joint_names) <= len(set(ids)) == len(ids) <= 16 and 0 <= min(ids) <= max(ids) < 253
    ):
        raise BadInputError(
            f"--ids needs {len(joint_names)} to 16 different numbers from 0 to 252, not {text!r}"
        )
    held = [f"held_{servo_id}" for servo_id in ids[len(joint_names) :]]
    return dict(zip(joint_names + held, ids, strict=True))
