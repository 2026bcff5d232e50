"""Looks after what is stored: retention, erasure, backups and owed notices."""
