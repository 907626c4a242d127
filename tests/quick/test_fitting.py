import json

import pytest

from holon.core.errors import InvalidError
from holon.core.fitting import Verdict, judge, read_schema
from holon.work import results

COUNT = {
    "type": "object",
    "properties": {"n": {"$ref": "#/$defs/n"}},
    "required": ["n"],
    "$defs": {"n": {"minimum": 1}},
}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ('{\n "n": 2}\n', '{"n": 2}'),
        ('Here it is:\n```json\n{"n": 2}\n```\nEnjoy.', '{"n": 2}'),
        ('```\r\n{"n": 2, "é": "```"}\r\n```', '{"n": 2, "é": "```"}'),
        ('{"n": 0, "n": 123456789012345678901234567890}', '{"n": 123456789012345678901234567890}'),
        ('{"n": "\x9b2J\u202e"}', r'{"n": "\u009b2J\u202e"}'),
    ],
)
def test_a_reply_that_fits_becomes_one_line(reply, result):
    assert judge(json.dumps(COUNT), reply) == (result, "")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ('{"n": 0}', "at $.n, 0 is less than the minimum of 1"),
        ("{}", "'n' is a required property"),
        ("", "holds no JSON"),
        ('It is {"n": 2}.', "is not JSON"),
        ('```\n{"n": 2}\n```\nor\n```\n{"n": 3}\n```', "is not JSON"),
        ('{"n": NaN}', "is not JSON"),
        ('{"n": 1e999}', "is not JSON"),
        (r'{"n": "\ud800"}', "is not JSON"),
        ("[" * 100_000, "cannot be checked"),
    ],
    ids=lambda value: value[:20],
)
def test_a_reply_that_does_not_fit_gets_the_reason(reply, reason):
    verdict = judge(json.dumps(COUNT), reply)
    assert (verdict.result, reason in verdict.misfit) == ("", True), verdict


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "schema",
    [
        COUNT,
        {},
        {"$schema": DRAFT_7, "items": [{"$ref": "#/definitions/a"}], "definitions": {"a": {}}},
        {"properties": {"$ref": {"const": {"$ref": "only/data"}}, "next": {"$ref": "#"}}},
        {"$id": "https://example.org/a", "$ref": "b", "$defs": {"b": {"$id": "b", "type": "array"}}},
    ],
)
def test_a_sound_schema_is_read_however_it_was_saved(schema, encoding):
    assert json.loads(read_schema(json.dumps(schema, indent=1).replace("\n", "\r\n").encode(encoding))) == schema


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not JSON"),
        ('{"type": "object",\noops}', "line 2"),
        ('{"const": NaN}', "is not JSON"),
        ("[]", "not a JSON object"),
        ('{"type": "text"}', "at $.type, 'text' is not one of ['array'"),
        ('{"pattern": "("}', "at $.pattern"),
        ('{"name": "string", "age": 3}', "not by an example"),
        ('{"$schema": "mine", "type": "object"}', "no known draft"),
        ('{"$schema": [], "type": "object"}', "no known draft"),
        ('{"properties": {"a": {"$ref": "other.json"}}}', "fetches nothing"),
        ('{"items": {"$ref": "#/$defs/missing"}}', "leads to no schema"),
        ('{"type": "array", "items": {"$ref": "#/type"}}', "leads to no schema"),
        ('{"$ref": "#"}', "back to itself"),
        ('{"not":' * 5000 + "{}" + "}" * 5000, "too deeply"),
        (" " * 300_000, "over 256 KiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_schema_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidError) as refusal:
        read_schema(text.encode())
    assert cause in str(refusal.value)


def test_a_schema_that_would_take_years_is_given_up(monkeypatch):
    monkeypatch.setattr(results, "SCHEMA_SECONDS", 0.2)
    doubling = {f"n{n}": {"allOf": [{"$ref": f"#/$defs/n{n + 1}"}] * 2} for n in range(60)}
    with pytest.raises(InvalidError, match=r"takes over 0\.2 s to check"):
        results.read_schema(json.dumps({"$ref": "#/$defs/n0", "$defs": doubling | {"n60": {}}}).encode())
    verdict = results.verdict_on('{"pattern": "^(a+)+$"}', f'"{"a" * 60}!"')
    assert verdict == Verdict(misfit="cannot be checked against the schema in 0.2 s")
