"""Cases, decisions and audit events, and where they are stored."""

import basics.old_paths  # noqa: F401
