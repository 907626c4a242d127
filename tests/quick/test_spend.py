from datetime import date

from holon.core.spend import Spent
from holon.home import spending
from holon.home.layout import Agent, Home


def test_a_late_post_for_yesterday_keeps_todays_spending(holon):
    early, late, other = (Agent(Home(holon.home), name) for name in "abc")
    spending.post(early, "a", date(2030, 1, 2), Spent(900, 0.5))
    spending.post(late, "b", date(2030, 1, 1), Spent(5, 0))
    assert spending.of_others(other, "c", date(2030, 1, 2)) == (Spent(), Spent(900, 0.5))
