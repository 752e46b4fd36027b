from enum import IntEnum

BROADCAST: int
MAX_DATA: int
MAX_FRAME: int

class Instruction(IntEnum):
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83

class Protocol:
    address_bytes: int
    def parse(
        self, received: bytes, most_data: int = ...
    ) -> tuple[int, tuple[int, int, bytes] | None]: ...
