sf_module(distance PkgConfig::highway)
# Lets square roots and selections vectorise; neither flag changes a value.
target_compile_options(sf_distance PRIVATE -fno-math-errno -fno-trapping-math)
