PYTHON ?= python3
BIN := .venv/bin
RUNS ?= runs

.PHONY: play test test-plans check model

play: .venv/.play
	$(BIN)/hybrid-doom play $(ARGS)

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-plans: .venv-plans/.plans
	.venv-plans/bin/pytest tests/plans

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Interrupt it at will: it goes on from what $(RUNS) holds.
model: .venv/.dev $(RUNS)/mixed/.agent
	$(BIN)/hybrid-doom record $(RUNS)/recordings
	$(BIN)/hybrid-doom train $(RUNS)/recordings $(RUNS)/first --checkpoints $(RUNS)/checkpoints $(ARGS)
	$(BIN)/hybrid-doom record $(RUNS)/mixed --no-gallery
	$(BIN)/hybrid-doom train $(RUNS)/mixed renderer/weights --preset second-stage --init $(RUNS)/first \
		--checkpoints $(RUNS)/second $(ARGS)
	$(BIN)/hybrid-doom train-looks $(RUNS)/recordings renderer/weights

$(RUNS)/mixed/.agent: | .venv/.dev
	$(BIN)/hybrid-doom record $(RUNS)/mixed --policy ppo --train-steps 250000 --episodes 1 --no-gallery
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.play: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[play]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/.play

# controlnet-aux needs torchvision, which does not load beside the pinned CPU build of torch.
.venv-plans/.plans: pyproject.toml
	$(PYTHON) -m venv .venv-plans
	.venv-plans/bin/pip install -e '.[plans]' pytest
	touch $@
