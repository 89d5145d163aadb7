"""The error that a user can mend."""


class InputError(ValueError):
    """Bad data or a bad setting. The message says what is wrong, where, and what to do.

    The command line prints it without a traceback.
    """
