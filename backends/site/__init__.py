"""Keeps a copy of a help site, as a folder of articles that the knowledge base reads like any other."""
