"""The settings, and the clients that are built from them."""
