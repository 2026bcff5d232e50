"""What each site generator publishes of its sources, and at which address. None of a site's code is run."""
