"""The parsers that are our own: any input gives a value or one of our errors, and a value reads back."""

import json
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import wire
from support.model import Reply

from holon.core import entries as e
from holon.core import sse
from holon.core.errors import HolonError, InvalidError
from holon.core.model_choice import choose_model
from holon.core.permissions import first_match
from holon.core.provider_settings import Provider
from holon.core.settings import HomeConfig, Settings
from holon.core.times import format_duration, parse_duration, parse_instant
from holon.home.config import parse_secrets
from holon.home.journal import Journal
from holon.providers import client, transport
from holon.providers.base import Prompt
from holon.providers.failures import ModelError

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
json_values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=3)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=12).map("".join)


@given(st.lists(st.text("ab: é", min_size=1).filter(str.strip)), st.sampled_from(["\n", "\r\n"]), st.data())
def test_a_stream_gives_the_same_events_however_it_is_cut(texts, newline, data):
    stream = "".join(f": ping\n\nevent: x\ndata: {text}\n\n" for text in texts).replace("\n", newline).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    chunks = [stream[start:end] for start, end in pairwise([0, *cuts, len(stream)])]
    assert list(sse.event_data(chunks)) == [text.strip().encode() for text in texts]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@pytest.mark.parametrize("api", wire.STREAMS)
@given(data=st.data())
def test_a_mangled_reply_is_a_model_error_or_can_be_stored_and_sent_back(api, data):
    providers = {"local": Provider(api=api, base_url="http://127.0.0.1:9/v1")}
    model = choose_model(Settings(home=HomeConfig(model="local/m", providers=providers)), {}, "", "")
    whole = wire.STREAMS[api](Reply("Hello", [], "Hmm", False, (9, 9, 1)), [("c1", "ReadFile", '{"path": "x"}')])
    events = json.loads(json.dumps([event for event in whole if isinstance(event, dict)]))
    for holder, key in data.draw(st.lists(st.sampled_from(places(events)[1:]), min_size=1, max_size=2)):
        holder[key] = data.draw(json_values)
    with patch.object(transport, "stream", lambda *_: iter(events)), suppress(ModelError):
        reply = client.ask(model, Prompt("", [], [e.Delivered(messages=[], text="Hi")]), lambda text: text + "")
        stored = msgspec.json.decode(msgspec.json.encode(reply), type=e.Reply)
        assert stored.usage.input > 0 <= stored.usage.output
        assert client.size(model, Prompt("", [], [stored]))


@given(st.integers(1, 3 * 10**12))
def test_a_duration_reads_back(milliseconds):
    duration = timedelta(milliseconds=milliseconds)
    assert parse_duration(format_duration(duration)) == duration


@given(made_of("1", "0", "9" * 19, ".", " ", "h", "min", "ms", "w", "-", "e", "٣", "²"))
def test_any_text_is_a_positive_duration_or_is_refused(text):
    with suppress(InvalidError):
        assert parse_duration(text) > timedelta()


@given(made_of("2027", "0001", "-03", "-04", "T", " ", "9", ":30", "+24:00", "Z", " UTC", "/", "W"))
def test_any_text_is_an_instant_in_range_or_is_refused(text):
    with suppress(InvalidError):
        assert 1970 <= parse_instant(text).year < 2200


@given(made_of("export ", "KEY", "=", '"', "'", " ", "#", "\n", "\r", "\0", "sk-secret", "\\", "$"))
def test_any_secrets_file_gives_an_environment_or_an_error_that_does_not_quote_it(text):
    try:
        secrets = parse_secrets(text)
    except InvalidError as error:
        assert ("sk-secret" in str(error), 1 <= error.line <= text.count("\n") + 1) == (False, True)
    else:
        assert all("=" not in name and "\0" not in value and value in text for name, value in secrets.items())


@given(
    st.text(st.characters(exclude_characters='"\n\0')),
    st.sampled_from(["", "export "]),
    st.sampled_from(["", " # x", "\r"]),
)
def test_a_quoted_secret_reads_back(value, before, after):
    assert parse_secrets(f'{before}KEY="{value}"{after}\n') == {"KEY": value}


@given(made_of("'", '"', "$(", ")", "`", "\\", " ", ";", "sh -c ", "eval ", "#", "A=1 ", "\n"))
def test_a_denied_command_is_found_whatever_follows_it(rest):
    assert first_match(f"rm -r x; {rest}", ["rm *"]) == "rm *"


@in_one_folder
@given(sizes=st.lists(st.integers(1, 3), min_size=1, max_size=4), data=st.data())
def test_a_journal_with_any_torn_end_keeps_its_whole_changes_and_goes_on(tmp_path_factory, sizes, data):
    journal, ends, seq = Journal(tmp_path_factory.mktemp("journal")), {0: 0}, 0
    for size in sizes:
        journal.append([e.Remembered(seq=seq + number + 1, key="é\n") for number in range(size)], sync=False)
        ends[journal.position.offset] = seq = seq + size
    path = journal.folder / journal.position.segment
    cut, rubbish = data.draw(st.integers(0, journal.position.offset)), data.draw(st.binary(max_size=20))
    path.write_bytes(torn := path.read_bytes()[:cut] + b"\0" + rubbish)
    whole = max(end for end in ends if end <= cut)

    journal = Journal(journal.folder)
    assert len(list(journal.read())) == ends[whole]
    journal.append([e.Applied(seq=ends[whole] + 1)], sync=False)
    assert [entry.seq for entry in Journal(journal.folder).read()] == list(range(1, ends[whole] + 2))
    assert [aside.read_bytes() for aside in journal.folder.glob("*.torn-*")] == [torn[whole:]]


@in_one_folder
@given(place=st.integers(0, 60), rubbish=st.binary(min_size=1, max_size=5))
def test_damage_inside_a_journal_is_named_and_never_taken_for_its_end(tmp_path, place, rubbish):
    lines = b"".join(b'{"type":"remembered","seq":%d,"at":"2027-01-01T00:00:00Z","key":"k"}\n' % n for n in (1, 2))
    (tmp_path / "000000000001.jsonl").write_bytes(lines[:place] + rubbish + lines[place + 1 :])
    try:
        assert list(Journal(tmp_path).read())[-1].seq == 2
    except HolonError as error:
        assert ".jsonl:1: " in str(error)
