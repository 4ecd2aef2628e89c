"""The configuration that `spamfilter setup` prints for other mail programs."""
