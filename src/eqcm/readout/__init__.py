"""From expectation values to an index, a probability and a decision."""
