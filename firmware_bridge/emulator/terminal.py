"""Puts an emulated bus on a pseudo-terminal, behind an emulated USB adapter."""

import os
import select
import termios
import time
import tty
from contextlib import suppress

from gibbsarm.firmware_bridge.emulator.bus import EmulatedBus


class Adapter:
    """Open `port` as you would a real one. At any other standard baud rate the bus is silent."""

    def __init__(self, bus: EmulatedBus, baud: int) -> None:
        self.bus, self.baud = bus, baud
        self.echo = False
        self.delay_s = 0.0
        # Keeping the port's own end open lets programs come and go.
        self._far_end, self._near_end = os.openpty()
        tty.setraw(self._near_end)
        os.set_blocking(self._far_end, False)
        self.port = os.ttyname(self._near_end)

    def wait(self, seconds: float) -> bytes:
        """What the host sends within this time, if anything."""
        ready, _, _ = select.select([self._far_end], [], [], seconds)
        return os.read(self._far_end, 4096) if ready else b""

    def relay(self, sent: bytes) -> None:
        host_speed = termios.tcgetattr(self._far_end)[4]
        understood = host_speed == getattr(termios, f"B{self.baud}", host_speed)
        reply = self.bus.receive(sent, time.monotonic()) if understood else b""
        if self.echo:
            self._send(sent)
        if reply:
            time.sleep(self.delay_s + (len(sent) + len(reply)) * 10 / self.baud)
            self._send(reply)

    def _send(self, content: bytes) -> None:
        with suppress(BlockingIOError):
            os.write(self._far_end, content)

    def close(self) -> None:
        os.close(self._far_end)
        os.close(self._near_end)
