"""Mail in and out: parsing, the IMAP inbox, composing and the SMTP outbox."""

import basics.old_paths  # noqa: F401
