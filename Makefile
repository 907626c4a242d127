PYTHON ?= python3

.PHONY: test test-live lint reference demo clean

test: .venv/installed
	.venv/bin/python -m pytest -q -ra -n 4 $(ARGS)

# Against real servers; docs/models.md says which variables choose them.
test-live: .venv/installed
	.venv/bin/python -m pytest -q -ra tests/live.py $(ARGS)

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

reference: .venv/installed
	.venv/bin/python docs/reference.py

# The demo installs Holon as a user would, without the development tools.
demo: .venv-demo/installed
	@.venv-demo/bin/pip install -q --disable-pip-version-check --no-deps --force-reinstall .
	@sh demo.sh .venv-demo/bin/holon

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q --disable-pip-version-check -e '.[dev]'
	touch $@

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q --disable-pip-version-check .
	touch $@

clean:
	rm -rf .venv .venv-demo dist .*_cache .hypothesis
