sf_module(theory sf_io sf_formula Eigen3::Eigen)
