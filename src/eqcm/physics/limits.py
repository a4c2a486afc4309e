"""Sizes past which even writing a machine down would take minutes or gigabytes."""

MAX_SITES = 2000
MAX_SITES_FOR_ALL_PAIRS = 300
MAX_WEAK_MEASUREMENTS = 10_000


def require_sites(what: str, sites: int, remedy: str, limit: int = MAX_SITES) -> None:
    if sites > limit:
        raise ValueError(f"{what} has {sites} sites, and the limit is {limit}. {remedy}")
