"""Write holon/home/models.tsv from the model list in the latest release of LiteLLM. `make models` runs this."""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from holon.core.model_choice import DEFAULT_MODELS
from holon.core.model_facts import PRICE_COLUMNS
from holon.home.known_models import TABLE

Row = dict[str, Any]

MAKERS = ("anthropic", "openai", "gemini", "deepseek", "xai", "mistral", "groq", "moonshot", "zai")
NOT_FOR_AGENTS = r"^ft:|audio|realtime|tts|image|search|research|robotics|computer-use|omni|gemma|learnlm|guard|voxtral"
COLUMNS = (
    *("id", "window", "most_output", "vision", "reasoning", *PRICE_COLUMNS),
    *("takes_breakpoints", "dearer_from", "dearer_input", "dearer_output", "like"),
)
# For a default model that the source lacks: one that is too new for it, or a router, whose price varies.
STAND_IN = "anthropic/claude-sonnet-5-5"


def download() -> tuple[str, dict[str, Row]]:
    """The wheel is only read, and nothing in it is run."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["-q", "--no-deps", "--only-binary", ":all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, "litellm"], check=True)
        [wheel] = Path(folder).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            listed = json.loads(archive.read("litellm/model_prices_and_context_window_backup.json"))
    return wheel.name.split("-")[1], listed


def rows_from(listed: dict[str, Row]) -> dict[str, Row]:
    rows = {}
    for key, model in listed.items():
        maker = model.get("litellm_provider")
        name = key.removeprefix(f"{maker}/")
        calls_tools = model.get("mode") in ("chat", "responses") and model.get("supports_function_calling")
        is_priced = model.get("input_cost_per_token") and model.get("output_cost_per_token")
        if maker in MAKERS and calls_tools and is_priced and not re.search(NOT_FOR_AGENTS, name):
            rows[f"{maker}/{name}"] = _limits(model) | _prices(model) | _dearer(model)
    for maker, name in DEFAULT_MODELS.items():
        stand_in = rows[STAND_IN] if maker == "anthropic" else {key: rows[STAND_IN][key] for key in PRICE_COLUMNS}
        rows.setdefault(f"{maker}/{name}", stand_in | {"like": STAND_IN})
    return rows


def _limits(model: Row) -> Row:
    reasoning = "effort" if model.get("supports_reasoning") else "none"
    if reasoning == "effort" and model["litellm_provider"] == "anthropic":
        reasoning = "adaptive" if model.get("supports_adaptive_thinking") else "budget"
    return {
        "window": model.get("max_input_tokens"),
        "most_output": model.get("max_output_tokens"),
        "vision": bool(model.get("supports_vision")),
        "reasoning": reasoning,
        "takes_breakpoints": model.get("supports_prompt_cache_breakpoint") or None,
    }


def _prices(model: Row) -> Row:
    write = "cache_creation_input_token_cost"
    per_token = {
        "input": model["input_cost_per_token"],
        "output": model["output_cost_per_token"],
        "cached": model.get("cache_read_input_token_cost"),
        "cache_write": model.get(write),
        "long_cache_write": model.get(f"{write}_above_1hr") or model.get(f"{write}_above_12hr"),
    }
    return {column: cost * 1e6 if cost else None for column, cost in per_token.items()}


def _dearer(model: Row) -> Row:
    for key in model:
        if found := re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", key):
            usual = {side: model[f"{side}_cost_per_token"] for side in ("input", "output")}
            factors = {side: model.get(f"{side}_cost_per_token{found[1]}", cost) / cost for side, cost in usual.items()}
            return {"dearer_from": int(found[2]) * 1000} | {f"dearer_{side}": factors[side] for side in factors}
    return {}


def as_table(rows: dict[str, Row], version: str) -> str:
    credit = f"# From the model list of LiteLLM {version} (BerriAI, MIT licence), read on {datetime.now(UTC):%Y-%m-%d}."
    lines = ["\t".join([name, *(_cell(rows[name].get(column)) for column in COLUMNS[1:])]) for name in sorted(rows)]
    return "".join(f"{line.rstrip()}\n" for line in [credit, "\t".join(COLUMNS), *lines])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value).lower()


if __name__ == "__main__":
    version, listed = download()
    TABLE.write_text(as_table(rows_from(listed), version), encoding="utf-8")
