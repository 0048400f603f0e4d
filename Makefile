PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test format test-slurm test-install test-recipes test-regexes check-blocks check-regexes bench

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@

demo: setup
	$(BIN)/abacist demo -o out/demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

# Needs Slurm's daemons installed: on Debian, slurmctld, slurmd and slurm-client.
test-slurm: setup
	PATH="$(CURDIR)/$(BIN):$$PATH:/usr/sbin" sh tests/slurm.sh

# Installs a wheel, and from a git URL, into clean environments, and runs the demo in each.
test-install: setup
	sh tests/install.sh

# Runs the recipes of docs/huggingface.md, in an environment of their own.
test-recipes:
	$(PYTHON) -m venv out/recipes
	out/recipes/bin/pip install --quiet torch==2.13.0 transformer-lens nnsight .
	cd out && recipes/bin/python ../examples/patch_transformer_lens.py && recipes/bin/python ../examples/patch_nnsight.py
	cd out && recipes/bin/python ../examples/export_transformer_lens.py

# Regexes are parsed by a private module of Python's, so run this with each new Python: PYTHON=python3.15.
test-regexes:
	$(PYTHON) -m venv --clear out/regexes
	out/regexes/bin/pip install --quiet click lark lazy-loader numba numpy pydantic pytest python-flint rich safetensors z3-solver
	PYTHONPATH=src out/regexes/bin/pytest -q tests/logic/regular/test_regex.py tests/verification/test_regex_pairs.py

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# DATA is a folder of the authors' L_k files: pairs named like L4_src.txt and L4_tgt.txt.
check-blocks: setup
	$(BIN)/python benchmarks/check_blocks.py "$(DATA)"

# DATA is a list of regexes with their published verdicts.
check-regexes: setup
	$(BIN)/python benchmarks/check_regexes.py "$(DATA)"

bench: setup
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/main.py $(ARGS)
