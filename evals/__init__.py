"""Whether a model gets jobs done with Holon, as judged by programs. See `python -m evals --help`."""


class EvalError(Exception):
    """The run cannot go on. The message says why."""


def key_variable(provider: str) -> str:
    """The one variable that is passed on to Holon, such as ANTHROPIC_API_KEY."""
    return f"{provider.upper().replace('-', '_')}_API_KEY"
