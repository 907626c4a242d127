"""The manual's table of limits gives the code's own figures."""

import re
from datetime import timedelta
from pathlib import Path

from holon.admin import sources
from holon.api import callbacks as callback_routes
from holon.api import server
from holon.channels import ntfy
from holon.channels.email import body, headers
from holon.cli import options
from holon.core import fitting, passages, permissions, times
from holon.core.settings import DEFAULT_LIMITS
from holon.home import documents, key_commands, skills, yaml_text
from holon.providers import listing, transport
from holon.runtime import command_engine, system_prompt
from holon.serving import bodies
from holon.system import patterns, pictures
from holon.system.trees import taking
from holon.tools import file_access
from holon.tools.mcp import catalog, connection, opening
from holon.tools.web import download, exchange, worker
from holon.views import memory
from holon.work import callbacks, checks, enclosures, messages, orders, results
from holon.work import skills as listed_skills

PAGE = Path(__file__).parents[2] / "docs/limits.md"
UNITS = {"": 1, "kB": 1000, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "years": timedelta(days=365).total_seconds()}
FETCH = exchange.Order(url="", headers={}, fetch_private=[])

FIGURES = {
    "A WorkItem, a timer, `config.toml` or `agent.toml`": [documents.LARGEST, documents.DEEPEST],
    "YAML, with its aliases expanded": [yaml_text.MOST_VALUES, yaml_text.MOST_CHARACTERS],
    "The mistakes in one file": [documents.MOST_PROBLEMS],
    "A WorkItem or a timer that a command, a tool or the API writes": [documents.LARGEST // 2],
    "A callback's summary, source and condition together": [callbacks.LONGEST_DESCRIPTION],
    "`secrets.env`": [documents.LARGEST],
    "A text that `-` reads from stdin": [options.LARGEST_STDIN],
    "A prompt or an answer": [messages.LARGEST],
    "Files with a prompt": [enclosures.MOST_FILES, enclosures.LARGEST],
    "A file in the inbox": [messages.LARGEST, enclosures.LARGEST],
    "An image": [pictures.MOST_PIXELS],
    "`AGENTS.md`, `standing-orders.md` or a note": [documents.LARGEST],
    "A project's guidance in a request": [system_prompt.LONGEST_GUIDANCE],
    "`MEMORY.md` and the names of other notes in a request": [memory.LONGEST_INDEX, memory.MOST_NAMED_NOTES],
    "What `Remember` takes": [orders.LONGEST_ORDER, orders.LONGEST_FILE],
    "A skill's front matter": [documents.LARGEST],
    "A folder of skills": [skills.MOST_FOLDERS, skills.DEEPEST],
    "The list of skills in a request": [listed_skills.ROOM],
    "A skill or a template to install or sync": [sources.MOST_FILES, sources.LARGEST_FILE, sources.CLONE_SECONDS],
    "A query for `MemorySearch`": [passages.MOST_WORDS],
    "A schema for `--schema`": [fitting.LARGEST_SCHEMA, results.SCHEMA_SECONDS],
    "A duration": [times._LONGEST_MS / 1000],
    "A command that `deny` or `ask` is matched against": [permissions.LONGEST_COMMAND, permissions.MOST_READINGS],
    "A file for `ReadFile` or `EditFile`": [file_access.LARGEST],
    "A timer's `path`": [patterns.MOST_MATCHES, patterns.MOST_ENTRIES],
    "A file in a [checkpoint](undo.md)": [taking.LARGEST_FILE],
    "A workspace in a checkpoint": [taking.MOST_FILES, taking.LISTING_SECONDS],
    "A callback's body": [callback_routes.LARGEST_BODY],
    "The body of a request to the API or the web page": [bodies.LARGEST_JSON, bodies.LARGEST_FORM],
    "A request's headers, until their end has arrived": [server.LARGEST_HEADERS],
    "The time for a request": [server.HEADER_SECONDS, bodies.BODY_SECONDS],
    "Large bodies at once": [bodies.MOST_AT_ONCE, bodies.SMALL_BODY, bodies.MOST_WAITING],
    "Calls to one callback": [DEFAULT_LIMITS["callbacks_per_second"]],
    "An agent's unread messages": [DEFAULT_LIMITS["pending_messages"]],
    "A model's reply, as it is streamed": [transport.LARGEST_REPLY],
    "A server's list of models": [listing.LARGEST],
    "A message from an MCP server": [connection.LARGEST_MESSAGE],
    "An MCP server's tools": [opening.MOST_PAGES, catalog.LONGEST_DESCRIPTION],
    "An MCP server's instructions": [catalog.LONGEST_INSTRUCTIONS],
    "A web page or a search's answer, decompressed": [
        exchange.LARGEST,
        FETCH.download_seconds,
        download.MOST_REDIRECTS,
    ],
    "Converting a page's HTML": [FETCH.conversion_seconds, worker.LIMITS[worker.resource.RLIMIT_AS]],
    "The output of a task, a check or a hook, and an engine's stderr": [DEFAULT_LIMITS["task_output_bytes"]],
    "The time for a hook": [DEFAULT_LIMITS["hook_seconds"]],
    "The time for the check of a timer, a wait or a callback": [checks.TIMEOUT.total_seconds()],
    "An engine's reply": [command_engine.LONGEST_REPLY],
    "An engine's stdout": [command_engine.LARGEST_STDOUT],
    "The time for `api_key_command`": [key_commands.SECONDS],
    "A file that comes through a channel": [enclosures.LARGEST],
    "An answer from Slack's or Telegram's server": [enclosures.LARGEST],
    "A mail": [body.LONGEST_MAIL, headers.LONGEST_HEAD, body.LONGEST_TEXT],
    "A message from ntfy": [ntfy.LONGEST_LINE],
}


def figures_in(cell):
    found = re.findall(rf"(\d+(?:,\d+)*)(?: ({'|'.join(filter(None, UNITS))})\b)?", cell)
    return [int(number.replace(",", "")) * UNITS[unit] for number, unit in found]


def test_the_table_has_the_figures_of_the_code():
    rows = [line[2:].split(" | ") for line in PAGE.read_text().splitlines() if line.startswith("| ")][1:]
    assert {name: figures_in(limit) for name, limit, _ in rows} == FIGURES
