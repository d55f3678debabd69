find_package(GTest REQUIRED)
include(GoogleTest)
sf_add_folders()
