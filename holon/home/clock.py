from datetime import UTC, datetime


def now() -> datetime:
    """To the millisecond, so that an instant is the same after it has been written down."""
    instant = datetime.now(UTC)
    return instant.replace(microsecond=instant.microsecond // 1000 * 1000)
