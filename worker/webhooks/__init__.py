"""Tells other systems what becomes of cases."""
