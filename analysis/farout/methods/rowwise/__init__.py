"""The mathematics of the row-wise methods.

It works on stacks, which are tables × rows × columns, so that many small groups cost few calls. A table's
answer never depends on the others in its stack.
"""
