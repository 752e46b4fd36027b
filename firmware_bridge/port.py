"""Opening a serial port, and its USB latency timer."""

import errno
import termios
from contextlib import suppress
from pathlib import Path

import serial

from gibbsarm.controller.errors import HardwareError

USB_SERIAL_DEVICES = Path("/sys/bus/usb-serial/devices")

REMEDIES = {
    errno.ENOENT: "it does not exist. Check the cable; `gibbsarm doctor` lists the ports",
    errno.EACCES: "permission denied. Run `sudo usermod -aG dialout $USER` and log in again",
    errno.EAGAIN: "another program is using it. Stop that program",
    errno.EBUSY: "another program is using it. Stop that program",
}


def open_port(device: str, baud: int) -> serial.Serial:
    """Open and lock the port. pyserial leaves it non-blocking."""
    try:
        return serial.Serial(device, baud, timeout=0, exclusive=True)
    except (OSError, ValueError, termios.error) as error:
        remedy = REMEDIES.get(getattr(error, "errno", 0), f"{error}. Is it a serial port?")
        raise HardwareError(f"cannot open {device}: {remedy}") from None


def latency_advice(device: str, *, may_set: bool) -> str | None:
    """FTDI adapters hold input for 16 ms unless told otherwise. Fix that, or say how to."""
    timer = USB_SERIAL_DEVICES / Path(device).resolve().name / "latency_timer"
    if not timer.exists():
        return None
    if may_set:
        with suppress(OSError):
            timer.write_text("1")
    delay_ms = int(timer.read_text())
    if delay_ms <= 1:
        return None
    return f"the USB latency timer delays replies by {delay_ms} ms: run `echo 1 | sudo tee {timer}`"
