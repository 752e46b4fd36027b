import platform
import subprocess
from pathlib import Path

import pytest


def counting_environment(folder):
    """Variables under which `ctypes.CDLL(None).allocator_calls()` sees every allocation."""
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("the counter wraps glibc's allocator")
    source, library = Path(__file__).with_name("count_allocations.c"), folder / "counter.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-O2", source, "-o", library], check=True)
    return {"LD_PRELOAD": str(library), "PYTHONMALLOC": "malloc"}
