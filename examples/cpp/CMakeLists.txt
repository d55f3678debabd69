cmake_minimum_required(VERSION 3.22)
project(torus_game LANGUAGES CXX)

find_package(saddlefield 0.1 REQUIRED)
add_executable(torus_game main.cpp)
target_link_libraries(torus_game PRIVATE saddlefield::saddlefield)
