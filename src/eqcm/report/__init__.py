"""Plots, each a function of a Matplotlib axis, and the HTML report."""
