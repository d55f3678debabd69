cmake_minimum_required(VERSION 3.22)
project(saddlefield VERSION 0.1.0 LANGUAGES C CXX)

option(SADDLEFIELD_CUDA "Use CUDA when its compiler is found" ON)
option(SADDLEFIELD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

add_subdirectory(host)
if(SADDLEFIELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
