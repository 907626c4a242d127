"""The cap of `make eval` holds whatever the requests cost."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from evals.budget import Budget, dearest_request

PATIENCE = timedelta(minutes=30)


def test_the_dearest_request_writes_a_whole_window_to_the_dearest_cache():
    assert dearest_request({"input": 1, "output": 10}) == 0.288
    assert dearest_request({"input": 1, "output": 10, "cache_write": 1.25, "long_cache_write": 3}) == 0.352
    assert dearest_request({"input": 0, "output": 0, "cached": None}) == 0


@given(
    cap=st.floats(0, 20),
    request=st.floats(0.05, 1),
    jobs=st.lists(st.tuples(st.booleans(), st.booleans()), max_size=6),
)
def test_jobs_that_spend_all_they_may_stay_under_the_cap(cap, request, jobs):
    budget, billed = Budget(cap, dearest_request=1), 0
    for spans_midnight, is_killed in jobs:
        if budget.is_spent:
            break
        limit = budget.daily_limit(datetime(2027, 3, 4, 23 if spans_midnight else 9, 45, tzinfo=UTC), PATIENCE)
        # Cheap requests up to just under the limit, and then the dearest.
        in_a_day = (limit - 1e-9) // request * request + 1 if limit else 0
        cost = in_a_day * (2 if spans_midnight else 1)
        budget.charge(cost, requests_cut_off=is_killed)
        billed += cost + is_killed
    assert billed <= cap + 1e-6
