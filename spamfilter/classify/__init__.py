"""From features and a model to verdicts: for one message, in delivery and in bulk."""
