PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test format test-slurm check-blocks bench

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@

demo: setup
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

# Needs Slurm's daemons installed: on Debian, slurmctld, slurmd and slurm-client.
test-slurm: setup
	PATH="$(CURDIR)/$(BIN):$$PATH:/usr/sbin" sh tests/slurm.sh

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# DATA is a folder of the authors' L_k files: pairs named like L4_src.txt and L4_tgt.txt.
check-blocks: setup
	$(BIN)/python benchmarks/check_blocks.py "$(DATA)"

bench: setup
	$(BIN)/python benchmarks/programs.py $(ARGS)
