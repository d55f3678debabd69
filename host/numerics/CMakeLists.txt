sf_module(numerics Eigen3::Eigen)
