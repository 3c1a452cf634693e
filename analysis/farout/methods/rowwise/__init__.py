"""The methods that judge whole rows.

They work on stacks: arrays of tables × rows × columns, where each table is one group of `by`. Thousands of
small groups then cost few calls. A table's answer never depends on the others in its stack.
"""
