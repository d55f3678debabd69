sf_module(run sf_io sf_cluster sf_simulation sf_diagnostics sf_distance sf_meanfield sf_theory
  sf_report)
