import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.callback_tokens import hidden, new_token
from holon.core.masking import keys_in, masked, secrets_among
from holon.core.provider_settings import Provider
from holon.core.settings import HomeConfig
from holon.tasks.censor import Censor


@given(st.lists(st.sampled_from([b"s", b"k", b"sk", b"-", b"sk-s", b"\n"])), st.lists(st.integers(1, 5), min_size=1))
def test_a_key_is_blotted_out_wherever_the_reads_split_it(parts, sizes):
    data, censor, passed = b"".join(parts), Censor([b"sk-sk-"]), b""
    whole = data.replace(b"sk-sk-", b"******")
    while data:
        size = sizes[len(data) % len(sizes)]
        passed, data = passed + censor.filter(data[:size]), data[size:]
    assert passed + censor.held == whole


KEY, STARS = "sk-0123456789", "*" * 13
LOCAL = Provider(base_url="http://127.0.0.1:9/v1", api_key_env="LOCAL_KEY", headers_env={"X-Gate": "GATE"})


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ([{"OPENAI_API_KEY": f" {KEY}\n"}], [KEY]),
        ([{"LOCAL_KEY": KEY}], [KEY]),
        ([{"GATE": KEY}], [KEY]),
        ([{"UNRELATED": KEY}], []),
        ([{"LOCAL_KEY": KEY[:12], "GATE": KEY[:11]}], [KEY[:12]]),
        ([{"LOCAL_KEY": KEY}, {"GATE": KEY}], [KEY]),
        # The longer comes first, or the shorter would leave its end showing.
        ([{"LOCAL_KEY": KEY}, {"LOCAL_KEY": KEY + "-more"}], [KEY + "-more", KEY]),
    ],
)
def test_which_values_are_keys(sources, expected):
    assert keys_in(HomeConfig(providers={"local": LOCAL}), *sources) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (f"a {KEY}{KEY} b", f"a {STARS}{STARS} b"),
        (b"\xff" + KEY.encode(), b"\xff" + STARS.encode()),
        ({"a": [KEY, {"b": KEY}, 7, None]}, {"a": [STARS, {"b": STARS}, 7, None]}),
        (KEY[:-1], KEY[:-1]),
    ],
)
def test_a_key_is_masked_in_any_plain_value(value, expected):
    assert masked([KEY], value) == expected


@given(st.lists(st.sampled_from([KEY, KEY[:5], KEY[5:], "*", " "])).map("".join))
def test_masking_leaves_no_key_and_moves_nothing(text):
    shown = masked([KEY], text)
    assert KEY not in shown
    assert all(new in (old, "*") for old, new in zip(text, shown, strict=True))


@pytest.mark.parametrize("length", [8, 20, 44])
def test_a_callback_token_is_hidden_even_when_it_is_cut_short(length):
    token = new_token()[:length]
    assert hidden({token: [f"/wake/{token}?x", 7]}) == {"[token hidden]": ["/wake/[token hidden]?x", 7]}


def test_which_names_mark_a_secret():
    secret = ["GH_TOKEN", "TOKEN", "npm_token", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "GITHUB_PAT", "CHAT_WEBHOOK_URL"]
    plain = ["GH_HOST", "KEY_FILE", "MAX_TOKENS", "COMPAT", "MONKEY", "BYPASS", "FORGE_URL"]
    assert secrets_among({name: name for name in secret + plain}) == secret


@pytest.mark.parametrize(
    ("url", "found"),
    [("http://me:p@ss@proxy:8080", ["me:p@ss@", "p@ss"]), ("http://host:8080/a@b", []), ("ssh://git@host/a", [])],
)
def test_the_password_in_a_url_is_a_secret(url, found):
    assert secrets_among({"URL": url}) == found
