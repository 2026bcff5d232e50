"""Saved answers that the team's replies suggest."""
