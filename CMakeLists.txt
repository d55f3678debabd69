cmake_minimum_required(VERSION 3.22)
project(saddlefield VERSION 0.1.0 LANGUAGES C CXX)

option(SADDLEFIELD_CUDA "Use CUDA when its compiler is found" ON)
option(SADDLEFIELD_MPI "Use MPI when it is found" ON)
option(SADDLEFIELD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# With CMAKE_UNITY_BUILD, a whole folder is one translation unit.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# Installed files keep finding libraries outside the system's folders, such as conda's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/ccache.cmake)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

add_subdirectory(host)
if(SADDLEFIELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(TARGET sf_simulation AND TARGET sf_io)
    add_subdirectory(bench)
  endif()
endif()
