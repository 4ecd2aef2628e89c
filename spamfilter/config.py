"""Settings, and where the model is. `config.toml` in the repository documents each one."""

from __future__ import annotations

import os

from spamfilter.errors import ConfigError

DEFAULTS: dict[str, object] = {
    "db": "",
    "spam_cutoff": 0.98,
    "ham_cutoff": 0.2,
    "max_tokens": 1_000_000,
    "workers": 0,
    "spam_folders": [],
    "ham_folders": [],
    "skip_folders": [],
}
MIN_TOKENS = 1000
_MAX_FILE_BYTES = 1 << 20


class Settings:
    db: str
    spam_cutoff: float
    ham_cutoff: float
    max_tokens: int
    workers: int
    spam_folders: list[str]
    ham_folders: list[str]
    skip_folders: list[str]

    def __init__(self, file: str | None = None, /, **values: object) -> None:
        self.file = file  # Where the values were read, if anywhere.
        vars(self).update(DEFAULTS, **values)

    def replace(self, **changes: object) -> Settings:
        return Settings(self.file, **({key: vars(self)[key] for key in DEFAULTS} | changes))


def load(db: str | None = None, config: str | None = None) -> Settings:
    """Arguments win over the environment, and that over the settings file."""
    file = config or os.environ.get("SPAMFILTER_CONFIG")
    usual_file = _xdg_path("XDG_CONFIG_HOME", "~/.config", "config.toml")
    if not file and os.path.exists(usual_file):
        file = usual_file
    settings = _read(_absolute(file)) if file else Settings()
    if settings.file and settings.db:
        name = os.fsdecode(settings.db.encode())  # The file is UTF-8 in any locale.
        settings.db = os.path.join(os.path.dirname(settings.file), os.path.expanduser(name))
    usual_db = _xdg_path("XDG_DATA_HOME", "~/.local/share", "model.db")
    settings.db = _absolute(db or os.environ.get("SPAMFILTER_DB") or settings.db or usual_db)
    return settings


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _xdg_path(variable: str, default: str, name: str) -> str:
    folder = os.environ.get(variable, "")
    # The XDG specification has relative paths ignored.
    return os.path.join(folder if os.path.isabs(folder) else _absolute(default), "spamfilter", name)


def _read(file: str) -> Settings:
    import tomllib

    try:
        with open(file, encoding="utf-8-sig") as stream:
            text = stream.read(_MAX_FILE_BYTES + 1)
        if len(text) > _MAX_FILE_BYTES:
            raise ConfigError(f"{file} is too large to be a settings file")
        values = tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"cannot read the settings in {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{file} is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        example = 'spam_cutoff = 0.98 or db = "~/model.db"'
        raise ConfigError(f"{file}: {error}; write settings like {example}") from error
    for key, value in values.items():
        if problem := _problem(key, value):
            raise ConfigError(f"{file}: {problem}")
    settings = Settings(file, **values)
    if settings.ham_cutoff > settings.spam_cutoff:
        raise ConfigError(
            f"{file}: ham_cutoff ({settings.ham_cutoff}) is above spam_cutoff"
            f" ({settings.spam_cutoff}); lower the one or raise the other"
        )
    return settings


def _problem(key: str, value: object) -> str | None:
    if key not in DEFAULTS:
        from difflib import get_close_matches

        if isinstance(value, dict):
            return f"unknown section [{key}]; remove that line, as settings have no sections"
        close = get_close_matches(key.lower(), DEFAULTS, 1)
        fix = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(DEFAULTS)}"
        return f"unknown setting {key!r}; {fix}"
    if key == "db":
        valid, wanted = isinstance(value, str) and "\0" not in value, "a path in quotes"
    elif key.endswith("_cutoff"):
        valid = isinstance(value, float) and 0 < value < 1
        wanted = f"a number between 0 and 1, such as {DEFAULTS[key]}"
    elif key.endswith("_folders"):
        valid = isinstance(value, list) and all(isinstance(name, str) for name in value)
        wanted = 'a list of names, such as ["Quarantine"]'
    else:
        least = MIN_TOKENS if key == "max_tokens" else 0
        valid, wanted = type(value) is int and value >= least, f"a whole number from {least} up"
    return None if valid else f"{key} is {value!r}; make it {wanted}"
