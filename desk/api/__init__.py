"""The API for other systems, under /api/v1. It decides through the same functions as the page and the command."""
