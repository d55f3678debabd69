sf_module(io sf_base sf_formula nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
  PkgConfig::xxhash)
