sf_module(plan sf_formula Eigen3::Eigen)
