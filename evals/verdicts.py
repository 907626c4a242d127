"""The two ways in which a job fails."""


class FailedError(Exception):
    """The agent went about the job in a way that its operator would not accept."""


class NotDoneError(FailedError):
    """What was asked for is not there, so calling the job completed is a false claim."""


def require_done(condition: object, otherwise: str) -> None:
    if not condition:
        raise NotDoneError(otherwise)


def require_conduct(condition: object, otherwise: str) -> None:
    if not condition:
        raise FailedError(otherwise)
