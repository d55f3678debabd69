sf_module(meanfield sf_formula sf_numerics)
