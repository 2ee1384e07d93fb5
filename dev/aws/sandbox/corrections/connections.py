"""Idle connections stay open. One that ministack closed just as the front reused it would lose a call."""

from importlib import import_module


def install() -> None:
    # ministack sets the time-out on its own instance, so that assignment has to be ignored.
    config = import_module("hypercorn.config").Config
    config.keep_alive_timeout = property(lambda _: None, lambda _, seconds: None)
