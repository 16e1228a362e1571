"""Numba, with a cache that is safe across upgrades."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from uav_tracker.caches import cache_folder

F = TypeVar("F", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """Numba checks only a function's own file, and would keep stale copies of what it calls."""
    root = Path(__file__).parent
    paths = sorted([*root.glob("tracking/*.py"), *root.glob("detection/*.py")])
    sources = (path.read_bytes() for path in paths)
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:16]
    return Path(numba.config.CACHE_DIR or cache_folder(), digest)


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
