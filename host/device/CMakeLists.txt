sf_module(device sf_base PkgConfig::xxhash ${CMAKE_DL_LIBS})

# sf_kernel_text(variable files...) joins kernel headers into one text that includes nothing.
function(sf_kernel_text variable)
  set(text "")
  foreach(name IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/kernels/${name}.hpp)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} part)
    string(REGEX REPLACE "#pragma once|#include \"[^\"]*\"" "" part "${part}")
    string(APPEND text "#line 1 \"${name}.hpp\"\n${part}")
  endforeach()
  set(${variable} "${text}#line 1 \"generated\"\n" PARENT_SCOPE)
endfunction()

set(before_team operations layout number scalar philox)
set(after_team functions noise interpreter domains totals basis particles move moments survey
  remember couple tiles)
list(TRANSFORM before_team PREPEND common/)
list(TRANSFORM after_team PREPEND common/)
sf_kernel_text(cpu_text ${before_team} cpu/pack cpu/primitives cpu/team ${after_team}
  cpu/blocks cpu/sweep cpu/wide_sweep cpu/entry)
sf_kernel_text(cuda_text ${before_team} cuda/team ${after_team}
  cuda/sweep cuda/products cuda/launch cuda/entry)
configure_file(kernel_text.cpp.in kernel_text.cpp @ONLY)
target_sources(sf_device PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernel_text.cpp)

if(SADDLEFIELD_HAS_CUDA)
  target_sources(sf_device PRIVATE cuda/cuda_device.cpp cuda/cublas.cpp cuda/nvrtc.cpp
    cuda/shared_library.cpp ${PROJECT_SOURCE_DIR}/kernels/cuda/initial.cu)
  target_link_libraries(sf_device PUBLIC CUDA::cudart_static)
  # CMake 3.25 knows no flag for CUDA 20; sf_options passes it.
  set_target_properties(sf_device PROPERTIES CUDA_STANDARD_REQUIRED OFF)
  target_compile_definitions(sf_device PRIVATE
    SADDLEFIELD_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()
