.DEFAULT_GOAL := help
.PHONY: help install report report-nz test lint pytest lab models bench

PYTHON ?= python3

# An active conda environment is used as it is, except conda's own base, which is nobody's project.
ifneq ($(and $(CONDA_PREFIX),$(filter-out base,$(CONDA_DEFAULT_ENV))),)
ENV := $(CONDA_PREFIX)
CREATE := rm -f "$(ENV)"/.lsc-installed-*
# Named for this checkout, since one conda environment can be used from several.
INSTALLED := $(ENV)/.lsc-installed-$(firstword $(shell pwd | cksum))
else
ENV := .venv
CREATE := $(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed. Try make PYTHON=python3.12")' \
	&& $(PYTHON) -m venv .venv
INSTALLED := .venv/.installed
endif

RUN := "$(ENV)/bin/python" -m

# The shell reads STUDY and OUT from the environment, so any path works. Only the demo goes to published/.
export STUDY OUT

help: ## This list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) ## Only set up the environment, as every other target does first

report: $(INSTALLED) ## Rebuild the write-ups: the demo's in published/, or with STUDY=file another's in reports/
	@study="$$STUDY"; case "$$study" in "~/"*) study="$$HOME/$${study#"~/"}";; esac; \
	if [ -z "$$study" ]; then out=published; else \
		name="$$(basename "$$study")"; name="$${name%.*}"; \
		out="reports/$$(basename "$$(cd "$$(dirname "$$study")" 2>/dev/null && pwd)")"; \
		[ "$$name" = study ] || out="$$out-$$name"; \
	fi; \
	$(RUN) lsc_helpers report $${study:+"$$study"} --out "$${OUT:-$$out}"

report-nz: $(INSTALLED) ## Download real New Zealand readings and write them up in reports/nz/
	$(RUN) lsc_helpers download-nz data/nz
	$(MAKE) report STUDY=data/nz/study.yml

test: $(INSTALLED) ## Lint, types and tests, side by side
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: $(INSTALLED)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

# Idle threads of the numerical libraries would spin on the other worker's core.
pytest: $(INSTALLED)
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(RUN) pytest --numprocesses 2 --dist loadgroup

lab: $(INSTALLED) ## Open the workbench in JupyterLab, on the demo or with STUDY=file
	$(RUN) lsc_helpers lab $${STUDY:+"$$STUDY"}

models: $(INSTALLED) ## Retrain the screen's models on the simulator and STUDY=file, or on what report-nz downloaded
	$(RUN) training $${STUDY:+"$$STUDY"}

bench: $(INSTALLED) ## Measure detection quality, speed and memory
	$(RUN) benchmarks

$(INSTALLED): pyproject.toml
	@$(CREATE)
	@echo "Installing the libraries into $(ENV), which takes a minute or two"
	$(RUN) pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@
