"""The three Naive Bayes models and the scorer that joins them. No mail and no I/O are here."""
