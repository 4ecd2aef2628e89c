"""The commands. Each imports what it needs as it runs, which keeps `--help` quick."""
