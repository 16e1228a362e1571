PYTHON ?= python3
TEST_VENV := .venv-test
# Without its own AMENT_PREFIX_PATH, rclpy cannot find its middleware.
IN_TEST_VENV := env -u PYTHONPATH PATH="$(CURDIR)/$(TEST_VENV)/bin:$$PATH" \
	AMENT_PREFIX_PATH="$(CURDIR)/$(TEST_VENV)" UAV_TRACKER_REQUIRE_ROS=1

.PHONY: demo lint test test-long

demo: .venv/ready
	.venv/bin/uav-tracker demo

lint: $(TEST_VENV)/ready
	$(IN_TEST_VENV) ruff check .
	$(IN_TEST_VENV) ruff format --check .
	$(IN_TEST_VENV) mypy
	$(IN_TEST_VENV) lint-imports --no-cache

test: lint
	$(IN_TEST_VENV) pytest

test-long: $(TEST_VENV)/ready
	$(IN_TEST_VENV) pytest -m long

.venv/ready: setup.py
	$(PYTHON) -m venv .venv
	touch .venv/COLCON_IGNORE
	.venv/bin/pip install --quiet --use-pep517 --editable .
	touch $@

$(TEST_VENV)/ready: setup.py test/requirements.txt test/build_messages.py
	$(PYTHON) -m venv $(TEST_VENV)
	touch $(TEST_VENV)/COLCON_IGNORE
	$(IN_TEST_VENV) pip install --quiet --use-pep517 --editable . -r test/requirements.txt
	$(IN_TEST_VENV) python test/build_messages.py
	touch $@
