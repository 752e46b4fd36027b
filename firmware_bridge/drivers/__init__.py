"""The buses that gibbsarm can drive."""

from gibbsarm.firmware_bridge.drivers.arduino import Arduino
from gibbsarm.firmware_bridge.drivers.driver import Driver
from gibbsarm.firmware_bridge.drivers.dynamixel import Dynamixel
from gibbsarm.firmware_bridge.drivers.feetech import Feetech
from gibbsarm.firmware_bridge.drivers.lx16a import Lx16a

DRIVERS: dict[str, type[Driver]] = {
    driver.name: driver for driver in (Feetech, Dynamixel, Lx16a, Arduino)
}
