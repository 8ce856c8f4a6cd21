# PYTHON=python3.12 chooses the interpreter. Without it, a sound .venv is kept, and a new one is made with python3.
BIN := .venv/bin
RUNS ?= runs
# The test environments are installed without bytecode, so Python must keep what it compiles as it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: play test test-install test-plans check model always

play: .venv/.play
	$(BIN)/hybrid-doom play $(ARGS)

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-install: .venv/.dev
	.ci/install

test-plans: .venv-plans/.plans
	.venv-plans/bin/pytest tests/plans

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Interrupt it at will: it goes on from what $(RUNS) holds. It is meant to replace the shipped weights, hence --force.
model: .venv/.dev $(RUNS)/mixed/.agent
	$(BIN)/hybrid-doom record $(RUNS)/recordings
	$(BIN)/hybrid-doom train $(RUNS)/recordings $(RUNS)/first --dream-steps 0 --checkpoints $(RUNS)/checkpoints $(ARGS)
	$(BIN)/hybrid-doom record $(RUNS)/mixed --no-gallery
	$(BIN)/hybrid-doom train $(RUNS)/mixed $(RUNS)/denoised --preset second-stage --init $(RUNS)/first \
		--checkpoints $(RUNS)/second $(ARGS)
	$(BIN)/hybrid-doom train $(RUNS)/recordings $(RUNS)/painted --preset painter --init $(RUNS)/denoised \
		--checkpoints $(RUNS)/painter $(ARGS)
	$(BIN)/hybrid-doom train $(RUNS)/recordings $(RUNS)/dreaming --preset dreamer --init $(RUNS)/painted \
		--checkpoints $(RUNS)/dreamer
	$(BIN)/hybrid-doom record $(RUNS)/home --map MAP01 --policy tourist --episodes 64 --tics 980 --no-gallery
	$(BIN)/hybrid-doom record $(RUNS)/home --map MAP01 --policy tourist --episodes 4 --tics 4200 --no-gallery --plain --seed 1
	$(BIN)/hybrid-doom train $(RUNS)/home renderer/weights --preset world-model --init $(RUNS)/dreaming \
		--checkpoints $(RUNS)/world-model --force $(ARGS)
	$(BIN)/hybrid-doom train-looks $(RUNS)/recordings renderer/weights --force

# An interrupted agent trains again from the start, and replaces the unfinished one.
$(RUNS)/mixed/.agent: | .venv/.dev
	$(BIN)/hybrid-doom record $(RUNS)/mixed --policy ppo --train-steps 250000 --episodes 1 --no-gallery --force
	touch $@

# It is checked on every run, and changes only when the environment is made anew.
.venv/pyvenv.cfg .venv-plans/pyvenv.cfg: always
	@.ci/venv $(@D) $(PYTHON)

.venv/.play: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/pip install -c constraints.txt -e '.[play]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/pip install --no-compile -c constraints.txt -e '.[dev]'
	touch $@ .venv/.play

# controlnet-aux needs torchvision, which does not load beside the pinned CPU build of torch.
.venv-plans/.plans: pyproject.toml .venv-plans/pyvenv.cfg
	.venv-plans/bin/pip install --no-compile -e '.[plans]' pytest
	touch $@
