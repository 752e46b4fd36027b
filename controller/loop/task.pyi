from enum import IntEnum
from typing import Self

class Outcome(IntEnum):
    RUNNING = 0
    FINISHED = 1
    INTERRUPTED = 2
    DIVERGED = 3
    EMERGENCY_STOP = 4
    BUS_SILENT = 5
    BAD_POSITION = 6
    PORT_LOST = 7
    SERVO_FAULT = 8
    LOW_VOLTAGE = 9
    STALLED = 10
    BLOCKED = 11
    WARM = 12
    OVERHEATED = 13
    TORQUE_LOST = 14
    SENSOR_LOST = 15
    TASK_FAILED = 16
    TASK_HUNG = 17
    SENSOR_FROZEN = 18
    ENV_FAILED = 19
    DISK_FAILED = 20

class Task:
    def look_on(self) -> Self: ...
    def start_afresh(self) -> None: ...
