add_library(sf_emulator STATIC emulator.cpp)
target_include_directories(sf_emulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(sf_emulator PRIVATE SADDLEFIELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sf_emulator PUBLIC sf_device)
