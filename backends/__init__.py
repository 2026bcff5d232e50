"""What the graph consults: the help articles and the bug tracker."""

import basics.old_paths  # noqa: F401
