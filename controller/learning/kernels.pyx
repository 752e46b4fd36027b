"""The vector kernels for this processor, chosen at import."""

import os


cdef extern from "gibbsarm/controller/learning/kernel_sets.h":
    const Kernels* choose_kernels(bint baseline_only)


KERNELS = choose_kernels(os.environ.get("GIBBSARM_KERNELS") == "baseline")
INSTRUCTION_SET = KERNELS.name.decode()
