"""Where a real arm is plugged in, and the rig that this leads to."""

import dataclasses
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gibbsarm.controller import BadInputError
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.errors import HardwareError
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.monitor import OVERHEATED_C, WARM_C
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.firmware_bridge.calibration import Calibration
from gibbsarm.firmware_bridge.calibration_files import find_lerobot_file, load_calibration
from gibbsarm.firmware_bridge.checkup import Checkup, RoundTrip, check_servos
from gibbsarm.firmware_bridge.connection import Connection
from gibbsarm.firmware_bridge.drivers import DRIVERS
from gibbsarm.firmware_bridge.drivers.driver import Driver
from gibbsarm.firmware_bridge.kits import kit_for
from gibbsarm.firmware_bridge.port import insist_on_being_alone, latency_advice, open_port
from gibbsarm.firmware_bridge.zeros import fitted
from gibbsarm.rigs.attendant import Attendant
from gibbsarm.rigs.hardware import HardwareRig
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.settings import RunSettings


@dataclass(frozen=True)
class Wiring:
    port: str | None = None
    calibration: Path | None = None
    lerobot_id: str | None = None
    bus: str | None = None
    baud: int | None = None

    def load(self) -> Calibration | None:
        """The calibration given, if any, with --bus and --baud applied."""
        if self.calibration and self.lerobot_id:
            raise BadInputError("give --calibration or --lerobot-id, not both")
        path = find_lerobot_file(self.lerobot_id) if self.lerobot_id else self.calibration
        if path is None:
            return None
        filed = load_calibration(path)
        if self.bus and self.bus not in ([filed.bus] if filed.bus else ["feetech", "dynamixel"]):
            raise BadInputError(f"{path} is not a calibration for the {self.bus} bus")
        return dataclasses.replace(filed, bus=self.bus or filed.bus, baud=self.baud or filed.baud)

    def for_arm(self, settings: RunSettings) -> "Wiring":
        """A safe box is its own calibration. Under another, its angles would mean other poses."""
        if not settings.arm_is_box:
            return self
        own = dataclasses.replace(self, calibration=Path(settings.arm), lerobot_id=None)
        if self.load() not in (None, own.load()):
            raise BadInputError(f"{settings.arm} is the calibration too: give no other")
        return own

    def load_for(self, model: ArmModel) -> Calibration | None:
        calibration = self.load()
        if calibration is None:
            return None
        return dataclasses.replace(
            fitted(calibration, model), bus=calibration.bus or kit_for(model).bus
        )

    def expected_servos(self, model: ArmModel) -> tuple[str, int, list[int]]:
        """The family, baud rate and IDs: by the calibration, or else as the arm is sold."""
        kit, calibration = kit_for(model), self.load()
        if calibration:
            return calibration.bus or kit.bus, calibration.baud, calibration.ids
        bus = self.bus or kit.bus
        return bus, self.baud or DRIVERS[bus].baud_rates[0], list(kit.servo_ids.values())

    def release_command(self, bus: str) -> str:
        given = vars(self) | {"bus": bus}
        options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value]
        return shlex.join(["gibbsarm", "release", *options])

    @property
    def device(self) -> str:
        if self.port is None:
            raise BadInputError("this needs --port DEVICE; `gibbsarm doctor` lists the ports")
        return self.port

    @contextmanager
    def open_bus(self, family: str, baud: int, *, read_only: bool) -> Iterator[Driver]:
        insist_on_being_alone(self.device)
        with open_port(self.device, baud) as port:
            yield DRIVERS[family](port, read_only=read_only)


@dataclass(frozen=True)
class Venue:
    """Where work is done, and who is there. With no wiring, that is in simulation."""

    wiring: Wiring = Wiring()
    attendant: Attendant = Attendant()  # noqa: RUF009
    only_reads: bool = False
    clock: type[Clock] = Clock  # of a simulation

    def open_rig(self, settings: RunSettings, frozen_at: Checkpoint | None = None) -> ArmRig:
        """Nothing moves yet."""
        if self.wiring.port is not None:
            return self.connect(settings)
        if self.wiring != Wiring() or self.only_reads:
            raise BadInputError("those options are for a real arm, so they need --port DEVICE")
        if idle := settings.idle_box():
            self.attendant.warn(f"Note: {idle}")
        return SimulatedRig(settings, frozen_at, self.clock(settings.rate_hz))

    def connect(self, settings: RunSettings, kind: type[HardwareRig] = HardwareRig) -> HardwareRig:
        """A real arm that has passed its checks."""
        if settings.sensor.is_simulated:
            raise BadInputError(
                f"the {settings.sensor.source} and any damage are simulated: "
                "a real arm needs a real --sensor, and no [damage]"
            )
        if idle := settings.idle_box():
            raise BadInputError(idle)
        port, wiring = self.wiring.device, self.wiring.for_arm(settings)
        calibration, joints = wiring.load_for(settings.model), len(settings.model.joints)
        if calibration is None:
            raise BadInputError("--port needs --calibration FILE or --lerobot-id NAME")
        with ExitStack() as held:
            opening = wiring.open_bus(calibration.bus, calibration.baud, read_only=self.only_reads)
            bus = held.enter_context(opening)
            latency = latency_advice(port, may_set=not self.only_reads)
            self._relieve_if_hot(bus, checkup := check_servos(bus, calibration.ids, calibration))
            connection = Connection(bus, calibration, joints, checkup)
            for note in [*connection.checkup.notes, *([latency] if latency else [])]:
                self.attendant.warn(f"Note: {note}")
            if problem := RoundTrip.measure(bus, calibration.ids, joints).problem_at(
                settings.rate_hz
            ):
                raise HardwareError(problem)
            rig = kind(settings, connection, wiring.release_command(calibration.bus))
            rig.enter_context(held.pop_all())
            return rig

    def _relieve_if_hot(self, bus: Driver, checkup: Checkup) -> None:
        """Its checks are about to refuse it, and it must not be left holding."""
        servos = [] if self.only_reads else checkup.servos
        # One wild reading is no reason to let an arm sink.
        warm = (s for s in servos if s.is_warm)
        hottest_c = max((bus.temperature_c(s.id) or 0 for s in warm), default=0)
        if hottest_c >= WARM_C and any(s.torque_on for s in servos):
            attendant, plan = self.attendant, "A hot servo is still holding, so the arm will sink."
            may_wait = attendant.can_consent and hottest_c < OVERHEATED_C
            (attendant.consent if may_wait else attendant.warn)(plan)
            bus.sink(servos)
