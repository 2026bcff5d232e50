"""Turns past mail and each day's decisions into lessons, saved answers and the right to send."""
