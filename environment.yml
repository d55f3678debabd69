# Builds and runs saddlefield without root:
#   conda env create -f environment.yml && conda activate saddlefield && scripts/demo
name: saddlefield
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=12  # nvcc refuses a compiler that is newer than itself.
  - cmake>=3.22
  - ninja
  - ccache
  - pkg-config
  - eigen=3.4
  - fmt>=9,<11
  - nlohmann_json
  - tomlplusplus
  - cli11
  - xxhash
  - libhwy
  - gtest
  - gmock
  - python>=3.10
  - pip
