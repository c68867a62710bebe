PYTHON ?= python3
KAFKA_PORT ?= 9092
KAFKA_DATA ?= .kafka/$(KAFKA_PORT)
SEEDS ?= 1
BIN := .venv/bin
QUIX := benchmarks/quix

.PHONY: demo test lint kafka faults bench bench-interfaces peers generate lock programs

demo: .venv/run
	@$(BIN)/tastedrift demo

test: lint programs
	$(BIN)/python -c 'from tastedrift.kafka.worker import Settings, load_kernels; load_kernels(Settings())'
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder --durations 10

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

kafka:
	@deploy/install-programs java mvn
	@exec $(PYTHON) -m deploy.kafka.broker $(KAFKA_PORT) $(KAFKA_DATA)

faults: .venv/dev programs
	$(BIN)/python -m tests.faults $(SEEDS)

bench: .venv/dev peers
	$(BIN)/python -m benchmarks.against_peers $(BENCH)

bench-interfaces: .venv/dev
	@deploy/install-programs java mvn
	$(BIN)/python -m benchmarks.interfaces $(BENCH)

peers: $(QUIX)/.venv/installed
	@deploy/install-programs java javac mvn
	mvn -q -B -f benchmarks/kafka-streams/pom.xml compile dependency:copy-dependencies

generate: .venv/dev
	$(BIN)/python -m tools.generate

lock: .venv/dev
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate --no-strip-markers pyproject.toml --output-file constraints.txt

programs:
	@deploy/install-programs java mvn prometheus promtool chromium docker-compose wordnet-base

# The tests start hundreds of processes, which should neither spin BLAS threads nor parse source again.
export OPENBLAS_NUM_THREADS := 1
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/.programs/bin:$(PATH)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("tastedrift needs Python 3.11 or later; set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/run

$(QUIX)/.venv/installed: $(QUIX)/requirements.txt
	$(PYTHON) -m venv --clear $(QUIX)/.venv
	$(QUIX)/.venv/bin/pip install --quiet --requirement $<
	@touch $@
