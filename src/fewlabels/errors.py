"""The errors that users are meant to read."""


class InputError(ValueError):
    """A fault in the user's data, file or options. The message says how to mend it."""


class TrainingError(RuntimeError):
    """Training broke down, so there is no model to use or save."""
