import os
import shutil

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"


def chromium_flags(folder):
    flags = ["--headless", "--no-first-run", f"--user-data-dir={folder}/browser"]
    return [
        *flags,
        *(f"--disable-{each}" for each in QUIET),
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]


def chromium(folder):
    return [shutil.which("chromium"), *chromium_flags(folder)]
