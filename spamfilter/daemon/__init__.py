"""The daemon, which speaks the SpamAssassin spamd protocol."""
