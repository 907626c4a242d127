"""Whether a model gets jobs done with Holon, as judged by programs. See `python -m evals --help`."""


class EvalError(Exception):
    """The run cannot go on. The message says why."""
