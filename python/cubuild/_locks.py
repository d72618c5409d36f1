"""Taking turns with other threads and processes."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cubuild")
    return Path(os.environ.get("CUBUILD_CACHE_DIR") or usual).absolute()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The lock is the kernel's, so it ends with its process. It keeps threads apart too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # A process that was forked meanwhile shares the descriptor, and would keep it locked.
            fcntl.flock(lock, fcntl.LOCK_UN)
