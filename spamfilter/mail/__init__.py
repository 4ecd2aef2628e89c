"""Bytes to headers, visible text, links and attachments; identity; the verdict header."""
