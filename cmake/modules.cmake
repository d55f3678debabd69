# What every target of the project compiles with.
add_library(sf_options INTERFACE)
target_include_directories(sf_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/host ${PROJECT_SOURCE_DIR})
target_compile_definitions(sf_options INTERFACE
  SADDLEFIELD_VERSION="${PROJECT_VERSION}"
  SADDLEFIELD_HAS_CUDA=$<BOOL:${SADDLEFIELD_HAS_CUDA}>
  EIGEN_DONT_PARALLELIZE)
# CMake 3.25 does not know CUDA_STANDARD 20, so the flag is passed directly.
target_compile_options(sf_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers>
  $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
# Neither changes a result. They let position-independent code inline its own functions and sqrt.
target_compile_options(sf_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition -fno-math-errno>)
if(CMAKE_UNITY_BUILD)
  # g++ takes an included .cpp file for a header.
  target_compile_options(sf_options INTERFACE
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
target_link_libraries(sf_options INTERFACE fmt::fmt OpenMP::OpenMP_CXX)

# sf_module(name dependencies...) makes the library sf_<name> of this folder's .cpp files.
function(sf_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(sf_${name} STATIC ${sources})
  target_link_libraries(sf_${name} PUBLIC sf_options ${ARGN})
  set_property(GLOBAL APPEND PROPERTY SADDLEFIELD_MODULES sf_${name})
endfunction()

# sf_tests(name dependencies...) makes the GoogleTest program <name>_tests of this folder.
function(sf_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_tests PRIVATE SADDLEFIELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test bodies only call the libraries; optimising them would double the build time.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE sf_options ${ARGN} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ENVIRONMENT SADDLEFIELD_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

# Adds every folder below this one that has a CMakeLists.txt.
function(sf_add_folders)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM lists CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
