"""A model checker that knows nothing of turns.

`model.py` is all that it asks of what it checks, and `checking.py` is the order of its work.
`machine/` adapts any `transitions` machine, `spec/` adapts one with its data, and
`properties/` adapts the turn. `smt/` has the means by which they ask z3.
"""
