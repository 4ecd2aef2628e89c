"""Configuration text for other mail programs. Each has a module here, with a `recipe` function."""
