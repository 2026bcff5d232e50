"""Starts the daemon's processes and keeps them running."""
