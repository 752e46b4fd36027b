"""Install the top-level folders under the one name `gibbsarm`, and compile their Cython."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FOLDERS = {
    "gibbsarm": Path("app"),
    "gibbsarm.controller": Path("controller"),
    "gibbsarm.sim": Path("sim"),
    "gibbsarm.firmware_bridge": Path("firmware_bridge"),
}
# Cython and mypy ignore package_dir, so they read a copy laid out as installed.
STAGE = Path("build/stage")
SOURCE_SUFFIXES = {".py", ".pyi", ".pyx", ".pxd", ".h"}
# Fused multiply-add would round differently on ARM and x86.
FLAGS = ["-O2", "-g0", "-ffp-contract=off"]
# One copy of Cython's support code, rather than one in each module, halves the build.
SHARED_RUNTIME = "gibbsarm.controller.cython_runtime"
LINUX_ONLY = "realtime"
CHECKED = os.environ.get("GIBBSARM_BOUNDS_CHECKS") == "1"


def installed_paths() -> dict[Path, Path]:
    """Map each source file's path as installed to its path in the repository."""
    return {
        Path(*package.split(".")) / source.relative_to(folder): source
        for package, folder in FOLDERS.items()
        for source in sorted(folder.rglob("*"))
        if source.suffix in SOURCE_SUFFIXES
    }


def stage_sources() -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    for installed, source in installed_paths().items():
        (STAGE / installed).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, STAGE / installed)


def neon_flags() -> list[str]:
    """32-bit Raspberry Pi OS compiles for ARMv6 unless told, even on a 64-bit kernel."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC"))
    target = subprocess.check_output([*compiler, "-dumpmachine"], text=True).strip()
    has_neon = target.endswith("eabihf") and platform.machine() != "armv6l"
    return ["-march=armv7-a", "-mfpu=neon"] if has_neon else []


def is_built_here(installed: Path) -> bool:
    return installed.suffix == ".pyx" and (sys.platform == "linux" or installed.stem != LINUX_ONLY)


def extension(installed: Path) -> Extension:
    return Extension(
        ".".join(installed.with_suffix("").parts),
        [str(STAGE / installed)],
        include_dirs=[str(STAGE)],
        depends=[str(header) for header in STAGE.rglob("*.h")],
        extra_compile_args=FLAGS,
    )


FLAGS += neon_flags()
stage_sources()
setup(
    package_dir={package: str(folder) for package, folder in FOLDERS.items()},
    packages=[
        ".".join(path.parent.parts) for path in installed_paths() if path.name == "__init__.py"
    ],
    ext_modules=cythonize(
        [
            *(extension(path) for path in installed_paths() if is_built_here(path)),
            Extension(SHARED_RUNTIME, [f"{STAGE}/cython_runtime.c"], extra_compile_args=FLAGS),
        ],
        shared_utility_qualified_name=SHARED_RUNTIME,
        build_dir="build/cython",
        include_path=[str(STAGE)],
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": min(os.cpu_count() or 1, 2)}},
)
