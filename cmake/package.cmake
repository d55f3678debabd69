# The installable C++ package: the program, the public headers, and every module in one shared
# library, so that a user of saddlefield::saddlefield needs none of our dependencies' headers.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(modules GLOBAL PROPERTY SADDLEFIELD_MODULES)
list(REMOVE_ITEM modules sf_cli)
list(TRANSFORM modules REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(saddlefield_library SHARED ${objects})
add_library(saddlefield::saddlefield ALIAS saddlefield_library)
target_link_libraries(saddlefield_library PRIVATE ${modules})
target_link_options(saddlefield_library PRIVATE LINKER:--no-undefined)
target_compile_features(saddlefield_library INTERFACE cxx_std_20)
target_include_directories(saddlefield_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(saddlefield_library PROPERTIES
  OUTPUT_NAME saddlefield
  EXPORT_NAME saddlefield
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/saddlefield)
write_basic_package_version_file(saddlefield-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS saddlefield)
install(TARGETS saddlefield_library EXPORT saddlefield)
install(DIRECTORY include/saddlefield TYPE INCLUDE)
install(EXPORT saddlefield NAMESPACE saddlefield:: FILE saddlefield-config.cmake
  DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/saddlefield-config-version.cmake DESTINATION ${package_folder})
