sf_module(base)
