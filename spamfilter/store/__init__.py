"""The model file. All SQL is here."""
