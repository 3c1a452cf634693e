"""The checks of readings over time.

`recognition` decides whether a table is a set of series, and `timeline` lays it out. `spikes` finds spikes,
bursts and shifts in three steps: `decomposition`, `peaks` and `shapes`, which `column` runs. `sisters`
compares series with each other. `gaps`, `repeated_times`, `stuck`, `totals` and `units` are one check each.
"""
