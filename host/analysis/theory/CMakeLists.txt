sf_module(theory sf_base Eigen3::Eigen)
