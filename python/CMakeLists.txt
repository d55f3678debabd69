find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC binding/module.cpp)
target_link_libraries(_core PRIVATE sf_run)
# Keeps our symbols apart from those of other extensions in the process.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _core LIBRARY DESTINATION saddlefield COMPONENT python)
install(TARGETS saddlefield RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
