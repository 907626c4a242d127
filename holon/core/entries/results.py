"""Entries about the result of a job that has a schema."""

from holon.core.entries.base import Base


class Judged(Base, kw_only=True):
    """The reply with which a turn of the job ends has been held against the schema."""

    job: str
    result: str = ""  # the JSON, if it fits
    misfit: str = ""  # or else why not


class JobEnded(Base, kw_only=True):
    job: str
    result: str = ""
    failure: str = ""  # with neither, one of its WorkItems did not complete
