"""Learn, relabel and forget: one message in `trainer`, whole mailboxes in `bulk`."""
