"""The graph's steps, by stage. Each is safe to run again after a crash."""
