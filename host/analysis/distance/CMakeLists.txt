sf_module(distance PkgConfig::highway)
# Lets selections vectorise, and changes no value.
target_compile_options(sf_distance PRIVATE -fno-trapping-math)
