"""IMAP, SMTP, OAuth, and what is known about providers."""
