sf_module(meanfield sf_formula Eigen3::Eigen)
