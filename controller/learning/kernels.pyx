"""The vector kernels for this processor, chosen at import."""

import os


cdef extern from "gibbsarm/controller/learning/kernel_sets.h":
    const Kernels* choose_kernels(const char* most)


cdef bytes most = os.environb.get(b"GIBBSARM_KERNELS", b"")
KERNELS = choose_kernels(most)
INSTRUCTION_SET = KERNELS.name.decode()
