"""The emergency stop. It needs no GIL, so it works while Python code hangs."""

from libc.signal cimport SIGUSR1
from libc.stdint cimport uint32_t
from libc.string cimport memset
from posix.signal cimport SA_RESTART, sigaction, sigaction_t

from gibbsarm.controller.loop.atomics cimport shared_load, shared_store
from gibbsarm.controller.loop.poll cimport POLLIN, poll, pollfd

cdef uint32_t latched = False
cdef sigaction_t earlier_action


cdef void on_signal(int number) noexcept nogil:
    shared_store(&latched, True)


cdef class EmergencyStop:
    """Within `with`, SIGUSR1 or any input on `key_fd` latches it."""

    def __init__(self, int key_fd=-1):
        self.key_fd = key_fd

    def __enter__(self):
        cdef sigaction_t action
        memset(&action, 0, sizeof(action))
        action.sa_handler, action.sa_flags = on_signal, SA_RESTART
        shared_store(&latched, False)
        sigaction(SIGUSR1, &action, &earlier_action)
        return self

    def __exit__(self, *_):
        sigaction(SIGUSR1, &earlier_action, NULL)

    cdef bint is_latched(self) noexcept nogil:
        cdef pollfd key = pollfd(self.key_fd, POLLIN, 0)
        # A closed terminal is readable too, but that is a hang-up, which parks.
        if self.key_fd >= 0 and poll(&key, 1, 0) == 1 and key.revents == POLLIN:
            shared_store(&latched, True)
        return shared_load(&latched)

    @property
    def latched(self):
        return self.is_latched()
