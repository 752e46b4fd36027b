PATIENCE_SECONDS: int

class Channel:
    def __init__(self, incoming_fd: int, outgoing_fd: int, length: int) -> None: ...
