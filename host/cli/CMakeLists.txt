sf_module(cli sf_run CLI11::CLI11)

add_executable(saddlefield main/main.cpp)
target_link_libraries(saddlefield PRIVATE sf_cli)
set_target_properties(saddlefield PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A shared OpenMP library would read its settings before main.cpp can set them.
find_library(SADDLEFIELD_STATIC_OPENMP libgomp.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
if(SADDLEFIELD_STATIC_OPENMP AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_link_options(saddlefield PRIVATE
    LINKER:--whole-archive,${SADDLEFIELD_STATIC_OPENMP},--no-whole-archive,--as-needed)
endif()
