# Each goal makes its own virtual environment under .venv/, and starts its own control plane on loopback.
PYTHON ?= python3
TEST := .venv/test/bin
WITH_COLLECTION := env PATH="$(CURDIR)/$(TEST):$$PATH" ANSIBLE_COLLECTIONS_PATH="$$($(TEST)/python -m tools.control_plane.checkout)"
# What tests/support/cpu_savings.py does for pytest, for the other goals that start many playbooks.
SAVING_CPU := env -u PYTHONDONTWRITEBYTECODE PYTHONPATH="$(CURDIR)/tools/control_plane/startup"
# Two goals at a time, each printed whole when it ends. The make of macOS cannot do that, and runs them in turn.
SIDE_BY_SIDE := $(if $(filter output-sync,$(.FEATURES)),--jobs=2 --output-sync=target)
# What `make test` leaves out, so as to end within 25 minutes on two cores. `make pytest oldest` runs it all.
IN_TIME := ARGS="-m 'not long'" OLDEST_ARGS="-k 'unit or shipped or operator or reconcile.py or terminal or object_info or connection'"

.PHONY: demo quick test lint sanity pytest oldest versions molecule e2e bench shell generate release clean
.SECONDARY:

demo: .venv/demo/ready
	@.venv/demo/bin/python -m tools.demo $(SCENES)

# pytest takes longer than all the rest, so it starts first.
test:
	@$(MAKE) --no-print-directory $(SIDE_BY_SIDE) .venv/test/ready .venv/oldest/ready
	@$(MAKE) --no-print-directory $(SIDE_BY_SIDE) pytest sanity lint molecule oldest $(IN_TIME)

quick: .venv/test/ready
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/pytest -n 2 tests/unit $(ARGS)

lint: .venv/test/ready
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/lint-imports --no-cache
	$(SAVING_CPU) $(WITH_COLLECTION) ansible-lint --offline

sanity: .venv/test/ready
	$(TEST)/python -m tools.control_plane.sanity

# The tests often wait, so three workers fill two cores.
pytest: .venv/test/ready
	$(TEST)/pytest -n 3 $(ARGS)

oldest: .venv/oldest/ready
	.venv/oldest/bin/pytest -m oldest $(OLDEST_ARGS)

versions: .venv/test/ready
	$(TEST)/python -m tools.versions $(ARGS)

molecule: .venv/test/ready
	$(SAVING_CPU) $(WITH_COLLECTION) molecule test $(if $(SCENARIO),-s $(SCENARIO),--all)

e2e: .venv/test/ready
	@$(TEST)/python -m tools.e2e $(ARGS)

bench: .venv/bench/ready
	.venv/bench/bin/python -m tools.benchmarks $(ARGS)

generate: .venv/test/ready
	$(TEST)/python -m tools.generate

release: .venv/demo/ready
	@.venv/demo/bin/python -m tools.release --repository "$$REPOSITORY"

shell: .venv/demo/ready
	@.venv/demo/bin/python -m tools.control_plane

clean:
	rm -rf .venv .ansible .mypy_cache .pytest_cache .ruff_cache

.venv/%/ready: requirements.txt deploy/daemon/requirements.txt $(wildcard requirements/*.txt)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv/$*
	.venv/$*/bin/python -m pip install --quiet --disable-pip-version-check -r requirements/$*.txt
	@touch $@
