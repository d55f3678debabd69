sf_module(plan sf_formula sf_numerics)
