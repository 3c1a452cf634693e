"""The gate: frozen on good tables, it says whether another table is broken.

limits      every number that decides whether a change is breaking
shares      the test of two shares
quantiles   the test of two sets of quantiles
measuring   what a table's columns are like
profile     which of those measures a gate keeps
privacy     what a gate must not keep
freezing    a gate from one reference, whose files may be several deliveries
feeds       what consecutive deliveries show: dates that advance, and steady growth
keys        the keys that every delivery has, and the size of each
learning    the rules that good tables obey
checking    scan's checks that need no reference
merging     one gate from several
comparison  how a column differs from its profile
changes     how a table does
replaying   a gate applied to a table: its changes, and its rows by the fences
"""
