add_executable(timer timer.cpp)
target_link_libraries(timer PRIVATE sf_simulation sf_io)
