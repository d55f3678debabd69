sf_module(cli sf_run CLI11::CLI11)

add_executable(saddlefield main/main.cpp)
target_link_libraries(saddlefield PRIVATE sf_cli)
set_target_properties(saddlefield PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
