"""What a server says that a request has cost."""

from holon.core.entries import Usage
from holon.core.records import Values

TICKS_IN_A_DOLLAR = 1e10  # xAI's unit
IMPLAUSIBLE_COST = 1e6


def with_bill(usage: Usage, counts: Values) -> Usage:
    cost = _amount(counts.get("cost")) or _amount(counts.get("cost_in_usd_ticks"), TICKS_IN_A_DOLLAR)
    if counts.get("is_byok"):  # OpenRouter charges only its fee, and the provider charges the rest to your own key
        upstream = _amount((counts.get("cost_details") or {}).get("upstream_inference_cost"))
        cost = upstream and cost + upstream
    usage.cost, usage.billed = cost, cost > 0
    return usage


def _amount(value: object, in_a_dollar: float = 1) -> float:
    if isinstance(value, int | float) and 0 < value < IMPLAUSIBLE_COST * in_a_dollar:
        return value / in_a_dollar
    return 0.0
