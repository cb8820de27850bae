"""What any machine is checked with. Nothing in here knows of turns.

`search`, `components` and `fairness` work on a graph of states. `symbolic` and `merging` turn
Python into `terms`, which make up a `system`. `lemmas` and `horn` show what that cannot reach, and
`leaps` finds what it can.
"""
