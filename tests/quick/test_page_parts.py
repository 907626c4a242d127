"""How the web page reads patches, renders others' text and measures lanes."""

from datetime import UTC, datetime, timedelta

import pytest

from holon.core import entries as e
from holon.core.lanes import Span, lane_of
from holon.views.activity import Lane
from holon.web import charts, patches, prose

NOON = datetime(2027, 3, 4, 12, tzinfo=UTC)
AXIS = charts.Axis(NOON, NOON + timedelta(days=1))
PATCH = """\
diff --git a/a b.sql b/a b.sql
--- a/a b.sql
+++ b/a b.sql
@@ -7,2 +9,2 @@
 same
--- a comment
+diff --git a/x b/x
\\ No newline at end of file
diff --git "a/caf\\303\\251.png" "b/caf\\303\\251.png"
new file mode 100644
GIT binary patch
"""


def lane(*spans):
    def after(hours):
        return NOON + timedelta(hours=hours)

    return Lane(id="main", spans=[Span(kind=kind, start=after(start), end=after(end)) for kind, start, end in spans])


def test_lines_that_look_like_a_patchs_own_are_the_files():
    text, binary = patches.files_in(PATCH)
    assert (text.path, text.added, text.removed) == ("a b.sql", 1, 1)
    assert text.lines[1:4] == [("same", 9, "same"), ("removed", 8, "-- a comment"), ("added", 10, "diff --git a/x b/x")]
    assert (binary.path, binary.remark, binary.lines) == ("café.png", "new, binary", [])


def test_a_huge_patch_is_cut_and_still_counted():
    files = patches.files_in(("diff --git a/f b/f\n@@ -0,0 +1,1000 @@\n" + "+line\n" * 1000) * 5)
    assert sum(len(file.lines) for file in files) == patches.MOST_LINES
    assert {(file.added, len(file.lines) + file.left_out) for file in files} == {(1000, 1001)}


@pytest.mark.parametrize(
    "text",
    [
        "![a](https://elsewhere.invalid/a.png)",
        "![a][b]\n\n[b]: https://elsewhere.invalid/a.png",
        "![<img src=x>](data:image/png;base64,AAAA)",
        "[a](JaVaScRiPt:alert(1))",
        "[a](&#106;avascript:alert(1))",
        "[a](//elsewhere.invalid)",
        "[a](../leave)",
        "<a href='https://elsewhere.invalid'>a</a>",
        '```"><img src=x>\n<script>\n```',
        "|a|\n|-:|\n|<img src=x>|",
    ],
)
def test_markdown_fetches_runs_and_styles_nothing(text):
    assert not any(sign in prose.markdown(text) for sign in ("<img", "<a ", "<script", "style="))


def test_a_link_names_the_host_that_it_really_leads_to():
    html = prose.markdown("[bank.invalid](https://bank.invalid@elsewhere.invalid/)")
    assert '>bank.invalid <span class="host">(elsewhere.invalid)</span></a>' in html


@pytest.mark.parametrize(
    ("spans", "waited", "on_you"),
    [
        ([("wait", 1, 3), ("you", 1, 3)], 0, 2),
        ([("wait", 1, 9), ("you", 2, 3)], 7, 1),
        ([("you", 1, 3), ("wait", 2, 4)], 1, 2),
        ([("wait", 1, 2), ("you", 5, 7)], 1, 2),
    ],
)
def test_a_wait_for_the_operator_is_counted_once(spans, waited, on_you):
    totals = charts.drawn(lane(*spans), AXIS).totals
    assert (totals["wait"], totals["you"]) == (timedelta(hours=waited), timedelta(hours=on_you))


def test_a_busy_lane_is_drawn_in_few_bars_and_a_moment_is_still_visible():
    drawn = charts.drawn(
        lane(*(("work", step / 100, (step + 0.5) / 100) for step in range(1200)), ("work", 24, 24)), AXIS
    )
    assert [(bar.left, round(bar.width, 1)) for bar in drawn.bars] == [(0, 50), (99.7, 0.3)]
    assert drawn.totals["work"] == timedelta(hours=6)


@pytest.mark.parametrize(("kind", "old", "hours"), [("work_item", "a", 2), ("work_item", "b", 9), ("timer", "a", 9)])
def test_a_wait_in_a_lane_ends_with_its_item_under_a_new_name(kind, old, hours):
    hour = timedelta(hours=1)
    entries = [
        e.Changed(at=NOON, kind="work_item", id="a", values={"wait": {"wake": "external"}}, was={}),
        e.Renamed(at=NOON + hour, kind=kind, old=old, new="new"),
        e.Seen(at=NOON + 2 * hour, kind="work_item", id="new"),
    ]
    spans, _ = lane_of(entries, NOON, NOON + 9 * hour)
    assert spans == [Span(kind="wait", start=NOON, end=NOON + hours * hour)]
