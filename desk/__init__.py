"""What people touch: the `triage` command."""

import basics.old_paths  # noqa: F401
