"""What the models see of a message: tokens by field, and measurements."""
