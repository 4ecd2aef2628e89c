"""Reads the folders of an IMAP account. Only `login` can be imported without IMAPClient."""
