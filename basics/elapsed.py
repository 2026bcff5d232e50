"""A past moment in words."""

import time


def ago(moment: float) -> str:
    seconds = max(int(time.time() - moment), 0)
    units = ((86_400, "days"), (3600, "h"), (60, "min"))
    return next((f"{seconds // size} {name} ago" for size, name in units if seconds >= 2 * size), f"{seconds} s ago")
