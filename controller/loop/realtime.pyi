from gibbsarm.controller.loop.clock import Clock

PRIORITY: int

class RealTimeClock(Clock): ...

def go_real_time() -> list[str]: ...
