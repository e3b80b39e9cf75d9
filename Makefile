PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
CONDA_HEADER := \# Written by `make lock`.\nchannels:\n  - conda-forge\ndependencies:\n  - python=3.11\n  - pip\n  - pip:\n

.PHONY: demo live toy test lint lock schema

demo: .venv/.analysis
	$(BIN)/routeaudit run config/demo.yaml --cores $(CORES)

live: .venv/.live

toy: live
	$(BIN)/routeaudit run config/toy.yaml --live --cores $(CORES)

test: .venv/.dev .venv/.proxy
	$(BIN)/pytest --numprocesses auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint --software-deployment-method conda
	$(BIN)/snakemake --lint --software-deployment-method conda --configfile config/toy.yaml

# The dev pins come first and constrain the others, so that all three agree. They leave out the
# SLURM plug-in, which adds a quarter to every start of Snakemake.
lock: $(BIN)/uv
	$(COMPILE) pyproject.toml --extra live --group dev -o envs/dev.txt
	$(COMPILE) pyproject.toml --extra live -c envs/dev.txt -o envs/live.txt
	$(COMPILE) pyproject.toml -c envs/dev.txt -o envs/analysis.txt
	$(COMPILE) --group proxy -o envs/proxy.txt
	for name in analysis live; do \
	  { printf '$(CONDA_HEADER)'; sed 's/^/      - /' envs/$$name.txt; } > envs/$$name.yaml; \
	done

schema: .venv/.analysis
	$(BIN)/python -m routeaudit.config.schema config

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0

.venv/.proxy: envs/proxy.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/proxy
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/proxy --no-deps --requirements $< --editable .
	touch $@

.venv/.%: envs/%.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) --requirements $< --editable .
	$(BIN)/python -m compileall -q scripts
	touch $@
