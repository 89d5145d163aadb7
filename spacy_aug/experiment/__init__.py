"""Sizing and running training, grids of runs, and reports."""
