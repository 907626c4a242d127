PYTHON ?= python3
PREFIX ?= /usr/local
.DEFAULT_GOAL := test

.PHONY: quick test test-long test-system sweep soak test-live lint bench eval reference models demo install uninstall clean

# All that starts no process.
quick: .venv/installed
	.venv/bin/python -m pytest -q -ra -n 2 --no-skips tests/quick $(ARGS)

# These two need only Python, git and make. The first includes the quick tests.
test: .venv/installed
	.venv/bin/python -m pytest -q -ra -n 4 --dist worksteal --no-skips --ignore=tests/system -m "not long" $(ARGS)

# Samples of the crash sweeps and of the soak, and runs of hundreds of turns.
test-long: .venv/installed
	.venv/bin/python -m pytest -q -ra -n 4 --dist worksteal --no-skips --ignore=tests/system -m long $(ARGS)

# All that needs root or an outside program; .ci/run lists the programs.
test-system: .venv/installed
	.venv/bin/python -m pytest -q -ra -n 4 --dist worksteal --cold tests/system $(ARGS)

# The long forms of the crash tests; docs/guarantees.md describes them.
# The sweep loads only its own files, since it forks by the thousand, and a larger process forks more slowly.
sweep: .venv/installed
	SWEEP_STRIDE=1 .venv/bin/python -m pytest -q -rfP -n auto --dist worksteal -m sweep \
		$$(grep -rl --include='*.py' 'mark\.sweep' tests) $(ARGS)

soak: .venv/installed
	SOAK_AGENTS=50 SOAK_KILLS=1000 MACHINE_RUNS=200 .venv/bin/python -m pytest -q -rP -n 2 tests/test_soak.py tests/test_machine.py

# Against real servers; docs/models.md says which variables choose them.
test-live: .venv/installed
	.venv/bin/python -m pytest -q -ra tests/live.py $(ARGS)

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# It makes its own venvs. ARGS=--help lists the parts and the options.
BENCH_VENVS ?= .bench
bench:
	@$(PYTHON) -m benchmarks --venvs "$(BENCH_VENVS)" $(ARGS)

# Whether a model gets jobs done; docs/evaluation.md describes it, and ARGS=--help lists the jobs and the options.
eval: .venv/installed
	@.venv/bin/python -m evals $(if $(MODEL),--model "$(MODEL)") $(ARGS)

reference: .venv/installed
	.venv/bin/python docs/reference.py

# The table of models' limits and prices.
models: .venv/installed
	.venv/bin/python scripts/model_table.py

# The demo installs Holon as a user would, without the development tools. With PAGE=1 it serves the web page instead.
demo: .venv-demo/installed
	@.venv-demo/bin/pip install -q --disable-pip-version-check --no-deps --force-reinstall .
	@$(if $(PAGE),.venv-demo/bin/python scripts/demo_page.py,sh demo.sh .venv-demo/bin/holon)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q --disable-pip-version-check -e '.[dev]'
	touch $@

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q --disable-pip-version-check .
	touch $@

LIB = $(abspath $(PREFIX))/lib/holon
SHARED = man/man1/holon.1 man/man5/holon-home.5 man/man7/holon.7 \
	bash-completion/completions/holon zsh/site-functions/_holon fish/vendor_completions.d/holon.fish

install:
	$(PYTHON) -m venv "$(LIB)"
	"$(LIB)/bin/pip" install -q --disable-pip-version-check .
	mkdir -p "$(PREFIX)/bin" $(foreach file,$(SHARED),"$(PREFIX)/share/$(dir $(file))")
	ln -sf "$(LIB)/bin/holon" "$(PREFIX)/bin/holon"
	for page in man/*; do cp $$page "$(PREFIX)/share/man/man$${page##*.}/"; done
	"$(LIB)/bin/holon" completion bash > "$(PREFIX)/share/bash-completion/completions/holon"
	"$(LIB)/bin/holon" completion zsh > "$(PREFIX)/share/zsh/site-functions/_holon"
	"$(LIB)/bin/holon" completion fish > "$(PREFIX)/share/fish/vendor_completions.d/holon.fish"

uninstall:
	rm -rf "$(LIB)" "$(PREFIX)/bin/holon" $(foreach file,$(SHARED),"$(PREFIX)/share/$(file)")

clean:
	rm -rf .venv .venv-demo dist .*_cache .hypothesis
