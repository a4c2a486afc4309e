"""The memory and cores that this process may use."""

import os
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

# Control groups, version 2 and 1: the folder, and the names of the limit and of the memory that cannot be reclaimed.
_CONTROL_GROUPS = (
    (Path("/sys/fs/cgroup"), "memory.max", "anon"),
    (Path("/sys/fs/cgroup/memory"), "memory.limit_in_bytes", "total_rss"),
)
_MEMBERSHIP = Path("/proc/self/cgroup")

# Asking the system takes longer than a job this small does.
_NEGLIGIBLE_BYTES = 2**26


def available_memory() -> int:
    """Bytes still to be had, under the limits of a container, a batch system or `ulimit -v`."""
    room = [psutil.virtual_memory().available, *_control_group_room()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(min(room), 0)


def _control_group_room() -> list[int]:
    if not _MEMBERSHIP.exists():
        return []
    groups = {Path(line.split(":", 2)[2]) for line in _MEMBERSHIP.read_text().splitlines()}
    room = []
    for group in groups.union(*(group.parents for group in groups)):
        for root, limit_file, used_key in _CONTROL_GROUPS:
            folder = root / group.relative_to("/")
            with suppress(OSError, ValueError, KeyError):  # no such group, or its limit is "max"
                limit = int((folder / limit_file).read_text())
                used = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())[used_key]
                room.append(limit - int(used))
    return room


def fits(size: float) -> bool:
    """Whether `size` more bytes can be had."""
    return size <= _NEGLIGIBLE_BYTES or size <= available_memory()


def shortage(size: float) -> str:
    return f"needs {format_bytes(size)} of memory, and {format_bytes(available_memory())} is available"


def require_memory(size: float, what: str, remedy: str) -> None:
    if not fits(size):
        raise ValueError(f"{what} {shortage(size)}. {remedy}")


def format_bytes(size: float) -> str:
    if size >= 1e15:
        return "over 1,000 TB"
    unit, name = next((u, n) for u, n in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")) if size >= u or u == 1e3)
    return f"{size / unit:.1f} {name}"


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`. `None` is every core, or the share that `OMP_NUM_THREADS` gives a parallel worker."""
    if n_jobs is None:
        share = os.environ.get("OMP_NUM_THREADS", "")
        return int(share) if share.isdigit() and int(share) else joblib.cpu_count()
    return n_jobs if n_jobs > 0 else max(joblib.cpu_count() + 1 + n_jobs, 1)
