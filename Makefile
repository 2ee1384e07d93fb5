# Every target installs what it needs into .tools/.
BIN := .tools/dev/bin
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/$(BIN):$(PATH)
export TF_CLI_CONFIG_FILE := $(CURDIR)/.tools/terraformrc
export CHECKPOINT_DISABLE := 1
export SAM_CLI_TELEMETRY := 0

# More workers than cores, since the provider spends minutes in waits that nothing can shorten.
PYTEST := $(BIN)/pytest -q -n 5 --dist loadgroup --durations=10

.PHONY: demo test test-slow lint test-fast test-sandbox test-oldest sandbox sandbox-stop bench smoke compat tools pins

demo: tools
	@$(BIN)/python -m demo

test: lint
	$(PYTEST) -m "not slow" tests/sandbox tests/fast

test-slow: tools
	$(PYTEST) -m slow tests/sandbox tests/fast

lint: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint template.yaml examples/organisation/stack-set.yaml
	dev/scripts/check-hcl
	actionlint=$$(dev/scripts/install-program actionlint) && "$$actionlint" -shellcheck= -pyflakes= examples/github-actions/*.yml
	$(BIN)/python dev/scripts/write_compat.py --check
	dev/scripts/install-pulumi
	PATH=$(CURDIR)/.tools/pulumi/programs/bin:$$PATH npm --prefix .tools/pulumi/package run --silent lint

test-fast: tools
	$(PYTEST) tests/fast

test-sandbox: tools
	$(PYTEST) -m "not slow" tests/sandbox

test-oldest: tools
	dev/scripts/test-oldest

sandbox: tools
	@$(BIN)/python -m aws.sandbox start

sandbox-stop: tools
	@$(BIN)/python -m aws.sandbox stop

bench: tools
	$(BIN)/python -m benchmarks.comparison
	$(BIN)/python -m benchmarks.applies
	$(BIN)/python -m benchmarks.adoption
	$(BIN)/python -m benchmarks.plans
	$(BIN)/python -m benchmarks.previews
	$(BIN)/python -m benchmarks.places
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.faults

# The only target that uses your AWS credentials. It names the account and asks first.
smoke: tools
	@$(BIN)/python -m smoke

compat: tools
	$(BIN)/python dev/scripts/write_compat.py

tools:
	@dev/scripts/install-tools

COMPILE := .tools/uv pip compile --quiet --universal --python-version 3.13 --generate-hashes --no-header --no-annotate
pins:
	$(COMPILE) dev/pins/layer.in -o layers/core/requirements.txt
	for name in dev ministack sam ecs-deploy pulumi; do $(COMPILE) dev/pins/$$name.in -o dev/pins/$$name.txt; done
