"""Keep BLAS on one thread for small matrices. Its threads save little there, and wait long if the cores are busy."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache

import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded to be found.
from threadpoolctl import ThreadpoolController

_SMALL_SIDE = 256
_libraries = cache(ThreadpoolController)
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the first thread to enter sets it and the last to leave lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def blas_threads_for(side: int) -> AbstractContextManager[None]:
    """For work on matrices with about `side` rows."""
    return one_blas_thread() if side <= _SMALL_SIDE else nullcontext()
