"""Numba, with a cache that is safe across upgrades."""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """Numba checks only a function's own file, and would keep stale copies of what it calls."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("tracking/*.py")))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(numba.config.CACHE_DIR or Path(home, "uav_tracker"), digest)


_CACHE_FOLDER = _cache_folder()


def is_cached(name: str) -> bool:
    """Whether an earlier run has compiled the kernel of this name."""
    return any(_CACHE_FOLDER.glob(f"*/*.{name}-*.py{sys.version_info[0]}{sys.version_info[1]}.nbi"))


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE_FOLDER)
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def helper(function: F) -> F:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(error_model="numpy")(function))
