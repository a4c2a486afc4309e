"""Engines: (machine, patterns) -> expectation values and their error. `choice.ENGINES` lists them."""
