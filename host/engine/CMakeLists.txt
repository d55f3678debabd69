sf_module(engine sf_plan sf_device sf_cluster Eigen3::Eigen)
