"""The `spamfilter` command."""

import os
import sys


def main() -> int:
    # Importing Click takes longer than judging a message, so delivery goes round it.
    arguments = sys.argv[1:]
    db, config = _take(arguments, "--db"), _take(arguments, "--config")
    if arguments == ["filter"] or (arguments == ["classify"] and "PROCMAIL_VERSION" in os.environ):
        from spamfilter.delivery import run_filter

        return run_filter(db, config)
    from spamfilter.cli.main import run

    return run(sys.argv[1:])


def _take(arguments: list[str], option: str) -> str | None:
    if option not in arguments[:-1]:
        return None
    position = arguments.index(option)
    del arguments[position]
    return arguments.pop(position)


if __name__ == "__main__":
    sys.exit(main())
