sf_tests(kernels sf_device)
if(SADDLEFIELD_HAS_CUDA)
  # cuRAND's generator also compiles for the host.
  target_include_directories(kernels_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
