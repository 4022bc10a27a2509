PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
# Checks load the settings, which would otherwise set up your own data folder.
SCRATCH := HANDRAIL_DATA=.venv/scratch

# Some container images set it, and every process that the tests start would then compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-long unit quick lint format lock screenshots bench signal faults

run: .venv/.run  ## Serve the demo on SQLite. Pass options as ARGS="--port 8080".
	$(BIN)/handrail serve --demo $(ARGS)

test: .venv/.dev  ## Every tier on SQLite, then on PostgreSQL what depends on the database.
	$(BIN)/python -m tests.run $(ARGS)

test-long: .venv/.dev  ## The same, with the tests marked `long` too.
	$(BIN)/python -m tests.run --long $(ARGS)

unit: .venv/.dev  ## The tests that need no database, in seconds.
	$(BIN)/pytest -q -n 2 --dist worksteal tests/unit $(ARGS)

quick: .venv/.dev  ## The unit tier and the write path, in about a minute. ARGS="tests/app/api" picks another part.
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not slow and not long" $(or $(ARGS),tests/unit tests/app/decisions)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/mypy --strict --config-file clients/python/pyproject.toml
	$(BIN)/lint-imports --no-cache
	$(SCRATCH) $(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/.dev
	$(BIN)/ruff format -q .
	$(BIN)/ruff check -q --fix .
	$(BIN)/ruff format -q .

screenshots: .venv/.dev  ## Remake the manual's pictures.
	$(BIN)/python -m tests.screenshots

bench: .venv/.dev  ## Measure a real server on both databases. ARGS="--help" lists the parts.
	$(BIN)/python -m benchmarks $(ARGS)

signal: .venv/.dev  ## Measure how often warnings are right, and how well notes are read. ARGS="--help" lists the parts.
	$(SCRATCH) $(BIN)/python -m benchmarks.signal $(ARGS)

faults: .venv/.dev  ## Break a real server on purpose, at length, on both databases. FAULTS_SEED picks another seed.
	FAULTS=long $(BIN)/python -m tests.run --long --together tests/system/faults $(ARGS)

lock:  ## Pin the dependencies in pyproject.toml. Needs uv.
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -o requirements.txt
	uv pip compile -q pyproject.toml --group dev -c requirements.txt --universal --python-version 3.11 --no-header --no-annotate -o requirements-dev.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

.venv/.dev: requirements-dev.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -c requirements-dev.txt uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -r requirements-dev.txt -e .
	touch $@ .venv/.run
