"""From a message's features and a model to a log likelihood ratio. Nothing here does I/O."""
