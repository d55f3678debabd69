sf_tests(diagnostics sf_diagnostics)
if(SADDLEFIELD_HAS_CUDA)
  # Thrust's headers, for its host back end.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl_folders)
  target_include_directories(diagnostics_tests SYSTEM PRIVATE ${cccl_folders})
  target_compile_definitions(diagnostics_tests PRIVATE
    THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  target_link_libraries(diagnostics_tests PRIVATE CUDA::cudart_static)
endif()
