PYTHON ?= python3
BIN := .venv/bin
LOCK := requirements.lock
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraints $(LOCK)
SOURCES := edge train convert fleet
HOST_EXTRAS := host$(shell nvidia-smi -L >/dev/null 2>&1 && echo ,cuda)

# $(call option,--flag,VARIABLE) gives the flag and the value, quoted for the shell, if the variable was
# set on the command line. One from the environment, such as an unrelated MODEL, is ignored.
quoted = '$(subst ','\'',$(patsubst ~/%,$(HOME)/%,$(value $(1))))'
option = $(if $(and $(filter command line,$(origin $(2))),$(value $(2))),$(1)=$(call quoted,$(2)))

.NOTPARALLEL:
.PHONY: help setup train convert deploy test lint test-oldest test-python3.13 test-arm bench model lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9.-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

setup: .venv/host-installed ## Install the locked environment in .venv
	@$(BIN)/python -m compileall -q $(SOURCES)

train: setup ## Train on DATA=folder, or on the starter set. Also RECIPE=name, EPOCHS=n
	@$(BIN)/hazewatch train $(call option,--data,DATA) $(call option,--recipe,RECIPE) $(call option,--epochs,EPOCHS)

convert: setup ## Quantize the latest run, and check it
	@$(BIN)/hazewatch convert

deploy: setup ## Deploy to stations/*.toml, or to a local station. Also STATION=name, MODEL=file
	@$(BIN)/hazewatch deploy $(call option,--station,STATION) $(call option,--model,MODEL)

test: lint ## Run the linter, the type checker and the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-oldest test-python3.13 test-arm: setup .venv/dev-installed
	$(BIN)/python tests/platforms/check.py $(@:test-%=%)
test-oldest: ## Run the station's tests on tflite-runtime 2.14, NumPy 1 and OpenCV 4.6
test-python3.13: ## Run the station's tests on Python 3.13
test-arm: ## Compare verdicts on aarch64, under qemu, with this machine's

bench: setup ## Time each command beside its baseline. Also FRAMES=, DATA=, ONLY=names
	@$(BIN)/python benchmarks/run.py $(call option,--frames,FRAMES) $(call option,--data,DATA) $(call option,--only,ONLY)

model: setup ## Rebuild the shipped model from DATA=folder, in about an hour; see models/README.md
	$(BIN)/python models/rebuild $(call option,--data,DATA) --out build/shipped
	$(BIN)/hazewatch convert build/shipped --out build/shipped/model.tflite
	cp build/shipped/model.tflite models/haze.tflite
	cp build/shipped/model.keras models/haze.keras

lock: $(BIN)/uv ## Bring requirements.lock in line with pyproject.toml
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate pyproject.toml --output-file $(LOCK)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"hazewatch needs Python 3.11 to 3.13; name one, as in: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==0.14.0

.venv/host-installed: pyproject.toml $(LOCK) | $(BIN)/uv
	$(INSTALL) --editable '.[$(HOST_EXTRAS)]'
	@touch $@

.venv/dev-installed: .venv/host-installed
	$(INSTALL) --group dev
	@touch $@
