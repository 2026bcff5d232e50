"""Settings, the poller, and the Celery tasks that drive the graph."""

import basics.old_paths  # noqa: F401
