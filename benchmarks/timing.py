"""The stopwatch of all the benchmarks."""

from time import perf_counter


def timed(work, *arguments, repeats=1):
    """The least seconds that `work(*arguments)` takes, and its result."""
    seconds = []
    for _ in range(repeats):
        start = perf_counter()
        result = work(*arguments)
        seconds.append(perf_counter() - start)
    return min(seconds), result
