"""The `eqcm` command: parse, call, print."""
