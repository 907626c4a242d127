"""The parsers that are our own: any input gives a value or one of our errors, and a value reads back."""

import glob
import json
import re
import shlex
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import HealthCheck, assume, given, settings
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
from holon.core.times import format_duration, parse_duration, parse_instant, parse_since
from holon.home.config import parse_secrets
from holon.home.journal import Journal
from holon.providers import client, leftovers, transport
from holon.providers.base import Prompt
from holon.providers.failures import ModelError

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
json_values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=3)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=12).map("".join)


def cut_anywhere(stream, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    return [stream[start:end] for start, end in pairwise([0, *cuts, len(stream)])]


@given(
    events=st.lists(st.lists(st.text("ab: é\u2028\x0c", min_size=1).filter(str.strip), min_size=1, max_size=3)),
    others=st.sampled_from(["", ": ping\n", "event: x\nid: 1\n", "retry: 9\n\n", "database: no\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    data=st.data(),
)
def test_a_stream_gives_the_same_events_however_it_is_written_and_cut(events, others, newline, encoding, data):
    text = "".join(others + "".join(f"data: {line}\n" for line in lines) + "\n" for lines in events)
    chunks = cut_anywhere(text.replace("\n", newline).encode(encoding), data)
    assert list(sse.event_data(chunks)) == ["\n".join(lines).encode().strip() for lines in events]


@given(made_of("data:", "data: x", "\n", "\r", "\r\n", ":", " ", "\ufeff"), st.data())
def test_any_stream_gives_the_same_events_in_pieces_as_whole(text, data):
    stream = text.encode()
    assert list(sse.event_data(cut_anywhere(stream, data))) == list(sse.event_data([stream]))


@given(made_of("<think>", "</think>", "[THINK]", "[/THINK]", "<|start|>assistant", " ", "Hi", "x" * 40), st.data())
def test_an_answer_starts_at_the_same_token_if_spent_reasoning_is_dropped(text, data):
    whole = kept = ""
    for piece in cut_anywhere(text, data):
        whole, kept = whole + piece, leftovers.without_reasoning(kept) + piece
        answer = leftovers.start_of_answer(whole)
        assert leftovers.start_of_answer(kept) == answer
        if answer:
            break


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


@given(
    st.dictionaries(st.sampled_from(["weeks", "days", "hours", "minutes", "seconds"]), st.integers(1, 999), min_size=1),
    st.sampled_from([str, str.upper, lambda unit: unit[0], lambda unit: f" {unit[:-1]} "]),
    st.sampled_from([".0", ".5", ""]),
)
def test_a_duration_is_the_sum_of_its_terms(terms, spelled, fraction):
    text = "".join(f"{count}{fraction}{spelled(unit)}" for unit, count in terms.items())
    assert parse_duration(text) == timedelta(**{unit: float(f"{count}{fraction}") for unit, count in terms.items()})


@given(made_of("1", "9" * 9, "h", "w", "y", ":30", "-", " ago", "today", "2027-03-04", "T", "+23:59", ".", "/"))
def test_any_text_is_a_time_in_the_past_or_is_refused(text):
    now = datetime(2027, 3, 28, 2, 30, tzinfo=UTC)
    with suppress(InvalidError):
        assert parse_since(text, now) <= now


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


@given(
    st.dictionaries(st.sampled_from(["A", "_b1", "export"]), st.text("ab=#$\\/+é", max_size=5)),
    st.sampled_from(["{}={}", "export {}={}", " {} = {} ", "{}='{}' # it's", '{}="{}"', "{}={} # a", "{}={}\t#a"]),
    st.sampled_from(["\n", "\r\n", "\n\n# A=b\n"]),
)
def test_a_secrets_file_reads_back_however_it_is_laid_out(secrets, line, between):
    assert parse_secrets(between.join(line.format(*pair) for pair in secrets.items())) == secrets


# Each is a whole, harmless piece of a script, and ends where a command may begin.
HARMLESS = (
    *("ls; ", "ls && ", "ls |", "ls\n", "(cd x)\n", "ls >/dev/null 2>&1 & ", "echo 'a; rm -r b'; ", 'echo "it\'s"; '),
    *("# it's a comment\n", 'ls  # 5" wide\n', "echo a#b\n", "echo \\'\n", "echo '\\'\n", 'echo "\\""\n'),
    *("cat <<END\nit's\nEND\n", "cat <<'END'\n\"\nEND\n", "echo $((1 << 2))\n", "# ends in a backslash \\\n"),
    *("cat <<- END\n\tit's\n\tEND\n", "cat <<A <<B\n'\nA\n\"\nB\n", "cat <<<END\n", "echo '<<END'\n", "ls \\\n -l\n"),
)
scripts = st.lists(st.sampled_from(HARMLESS), max_size=3).map("".join)
spellings = st.sampled_from(["rm -r x", "'rm' \"-r\" x", "r\\m\t -r x", "/bin/rm -r x", "rm \\\n -r x", ">log rm -r x"])


@given(scripts, spellings, scripts)
def test_a_denied_command_is_found_in_any_script(before, command, after):
    assert first_match(f"{before}{command}\n{after}ls", ["rm -r *"]) == "rm -r *"
    assert first_match(f"{before}{after}ls", ["rm -r *"]) is None


@given(st.lists(st.text(st.characters(exclude_characters="\n`("), max_size=5), max_size=4))
def test_a_pattern_sees_the_words_that_the_shell_would(words):
    assume(not any(re.fullmatch(r"-\w*c|eval", word) for word in words))
    pattern = glob.escape(" ".join(["tool", *words]))
    assert first_match(shlex.join(["tool", *words]), [pattern]) == pattern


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
