"""Moves spam out of the inbox of a Maildir or an IMAP account, and lists mail worth a look."""
