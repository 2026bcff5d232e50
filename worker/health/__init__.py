"""Whether each part works, and telling people when one does not."""
