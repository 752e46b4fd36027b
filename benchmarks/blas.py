"""Gives the peers one thread each, and OpenBLAS's best kernels."""

import os
from pathlib import Path


def set_up_blas():
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # RLtools takes half as long again unless OpenBLAS uses its AVX-512 kernels.
    if "avx512vl" in Path("/proc/cpuinfo").read_text():
        os.environ["OPENBLAS_CORETYPE"] = "SKYLAKEX"
