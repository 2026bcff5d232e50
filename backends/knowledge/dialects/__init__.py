"""Turns the ways in which help centres are written into HTML. Markdown's dialects are known in any folder."""
