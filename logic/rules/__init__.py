"""Doom's rules as data: the defaults, and the files with which designers change them."""
