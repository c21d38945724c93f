# conda env create --file environment.yml && conda activate lsc
# The libraries are listed once, in pyproject.toml.
name: lsc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - make
  - pip
  - pip:
      - --editable .[dev]
