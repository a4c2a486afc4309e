"""Metrics, baselines, evaluation, spectra and explanations. Nothing here reads a file or draws."""
