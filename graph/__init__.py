"""The LangGraph graph that takes a case from its mail to a reply."""

import basics.old_paths  # noqa: F401
