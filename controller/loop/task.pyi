from enum import IntEnum

class Outcome(IntEnum):
    RUNNING = 0
    FINISHED = 1
    INTERRUPTED = 2
    DIVERGED = 3

class Task: ...
