class Clock:
    rate_hz: float
    real_time: bool
    def __init__(self, rate_hz: float) -> None: ...
