sf_module(diagnostics sf_distance sf_formula sf_io sf_meanfield sf_plan Eigen3::Eigen)
# Lets selections vectorise, and changes no value.
target_compile_options(sf_diagnostics PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math>)
if(SADDLEFIELD_HAS_CUDA)
  target_sources(sf_diagnostics PRIVATE ${PROJECT_SOURCE_DIR}/kernels/cuda/statistics.cu)
  target_link_libraries(sf_diagnostics PRIVATE CUDA::cudart_static)
  # CMake 3.25 knows no flag for CUDA 20; sf_options passes it.
  set_target_properties(sf_diagnostics PROPERTIES CUDA_STANDARD_REQUIRED OFF)
endif()
