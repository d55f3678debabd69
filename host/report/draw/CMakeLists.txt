sf_module(draw sf_base)
