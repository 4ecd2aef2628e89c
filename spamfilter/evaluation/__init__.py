"""Measure the filter on labelled mail: order it, replay it, sum it up, and show the result."""
