"""Tells the team what waits for them and what is down. Alerts hold ids, labels and links, and no customer's words."""
