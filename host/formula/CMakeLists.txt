sf_module(formula sf_base)
