"""Looking through all the agents for the one that has an id."""

from holon.core.errors import HolonError
from holon.home.layout import Home, Place
from holon.home.store import Store, View
from holon.system.listings import names_in


def views_to_search(home: Home, wanted: str, place: Place) -> list[View]:
    """An agent whose journal cannot be read is left out, unless a name in its folder `place` begins with `wanted`."""
    views = []
    for agent in home.all_agents():
        try:
            views.append(Store(agent).view())
        except HolonError:
            if any(name.startswith(wanted) for name in names_in(agent.text_path(place))):
                raise
    return views
