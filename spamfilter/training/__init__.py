"""Decide which labels to believe, and learn them: one message or whole mailboxes."""
