"""Install the top-level folders under the one name `gibbsarm`, and compile their Cython."""

import os
import shutil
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


def extension(installed: Path) -> Extension:
    return Extension(
        ".".join(installed.with_suffix("").parts),
        [str(STAGE / installed)],
        include_dirs=[str(STAGE)],
        depends=[str(header) for header in STAGE.rglob("*.h")],
        extra_compile_args=FLAGS,
    )


stage_sources()
setup(
    package_dir={package: str(folder) for package, folder in FOLDERS.items()},
    packages=[
        ".".join(path.parent.parts) for path in installed_paths() if path.name == "__init__.py"
    ],
    ext_modules=cythonize(
        [
            *(extension(path) for path in installed_paths() if path.suffix == ".pyx"),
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
