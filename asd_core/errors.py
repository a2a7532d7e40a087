"""Errors that a user can cause. Each message names the cause and the remedy."""


class AsdError(Exception):
    """Base of every error that is the input's fault rather than the program's."""


class UnusableAudioError(AsdError):
    """One recording cannot be read or judged; the others in its batch still can."""


class UnreadableFileError(UnusableAudioError):
    """The system would not hand over a file's bytes. It may do so later."""


class PassedOverWarning(UserWarning):
    """Names what lay among the recordings and was not taken for one."""


class ModelFileError(AsdError):
    """A model file is damaged, too large, or from a newer version."""
