"""Proofs with z3, for any model.

`symbolic` and `merging` turn Python into `terms`, which make up a `system`. `lemmas` and `horn`
show what that cannot reach, `loop_acceleration` finds what it can, and `dead_ends`
asks whether it always can.
"""
