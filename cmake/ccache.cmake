# Compiles through ccache where it is installed. Paths are made relative to the checkout, so the
# program, the wheel and a second clone all share one set of objects.
find_program(SADDLEFIELD_CCACHE ccache)
if(SADDLEFIELD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${SADDLEFIELD_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
