"""Holon as an agent of harbor, which runs Terminal-Bench. docs/evaluation.md says how to use it.

harbor's own Python imports this, so it imports nothing of Holon's.
"""

import json
import shlex
from pathlib import Path

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, NonZeroAgentExitCodeError, with_prompt_template
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from evals import key_variable

CHECKOUT = Path(__file__).parents[1]
PACKAGED = ("pyproject.toml", "README.md", "holon", "man", "templates", "units")
PREFIX = "/installed-agent"
PROGRAM = f"{PREFIX}/venv/bin/holon"

# The task's own Python may be too old for Holon, in which case uv fetches another. Nothing is put on the task's PATH.
INSTALL = f"""
set -e
cd {PREFIX}
installer/bin/pip install --quiet uv
UV_PYTHON_INSTALL_DIR={PREFIX}/python installer/bin/uv venv --quiet --no-project --python '>=3.11' venv
installer/bin/uv pip install --quiet --no-cache --python venv ./source
"""

WAITS_ON_YOU = 3  # an exit status
MOST_QUESTIONS = 3
NO_HELP = "Nobody can answer questions here. Do what you think is right."


class Holon(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, native_config=True)

    @staticmethod
    def name() -> str:
        return "holon"

    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment: BaseEnvironment) -> None:
        """This checkout is what gets scored."""
        if not self.model_name or "/" not in self.model_name:
            raise ValueError("give the model as --model PROVIDER/MODEL")
        if not isinstance(self.config_source, Path | None):
            raise ValueError("config must be the path of a config.toml")
        await self.exec_as_root(environment, f"mkdir -p {PREFIX}/source")
        for name in PACKAGED:
            upload = environment.upload_dir if (CHECKOUT / name).is_dir() else environment.upload_file
            await upload(CHECKOUT / name, f"{PREFIX}/source/{name}")
        if self.config_source:
            await environment.upload_file(self.config_source, f"{PREFIX}/config.toml")
        make_installer = f"python3 -m venv --clear {PREFIX}/installer"
        if (await environment.exec(make_installer, user="root")).return_code:
            await self.ensure_system_dependencies(environment, ("python3", "python_venv", "ca_certificates"))
            await self.exec_as_root(environment, make_installer)
        await self.exec_as_root(environment, f"{INSTALL}chmod -R a+rX {PREFIX}")
        if self.config_source:
            await self.exec_as_agent(environment, f"mkdir -p -m 700 ~/.holon && cp {PREFIX}/config.toml ~/.holon/")
        await self.exec_as_agent(environment, shlex.join([PROGRAM, "config", "set", "model", self.model_name]))

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        key = key_variable(self.model_name.partition("/")[0])
        secrets = {key: value} if (value := self._get_env(key)) else {}
        logs = shlex.quote(str(self.environment_logs_dir))

        async def follow(*arguments: str) -> int:
            command = f"{shlex.join([PROGRAM, *arguments])} >> {logs}/holon.txt 2>&1 < /dev/null"
            return int((await environment.exec(command, env=secrets)).return_code)

        try:
            status = await follow("run", "--", instruction)
            for _ in range(MOST_QUESTIONS):
                if status == WAITS_ON_YOU:
                    status = await follow("prompt", "--wait", NO_HELP)
            if status not in (0, WAITS_ON_YOU) and not await self._has_given_up(environment):
                last_words = (await environment.exec(f"tail -n 3 {logs}/holon.txt")).stdout
                raise NonZeroAgentExitCodeError(f"Holon could not go on: {last_words}")
        finally:
            # After harbor's timeout the agent must not work on during the tests. Its servers do run on.
            await environment.exec(
                f"{PROGRAM} agent stop; {PROGRAM} usage --json > {logs}/usage.json; "
                f"{PROGRAM} transcript --agent main --format atif > {logs}/trajectory.json || rm {logs}/trajectory.json"
            )

    async def _has_given_up(self, environment: BaseEnvironment) -> bool:
        """A job that the agent has ended as failed is a result for the task's tests to judge, and no error."""
        briefs = json.loads((await environment.exec(f"{PROGRAM} brief list --json")).stdout or "[]")
        return any(brief["outcome"] == "failed" for brief in briefs)

    def populate_context_post_run(self, context: AgentContext) -> None:
        """From `holon usage`, which counts the agent's children too."""
        file = self.logs_dir / "usage.json"
        if file.exists() and (rows := json.loads(file.read_text() or "[]")):
            context.n_input_tokens = sum(row["input_tokens"] for row in rows)
            context.n_cache_tokens = sum(row["cached_tokens"] for row in rows)
            context.n_output_tokens = sum(row["output_tokens"] for row in rows)
            context.cost_usd = sum(row["cost"] for row in rows) or None
