"""From a mail's bytes to what the customer said."""
