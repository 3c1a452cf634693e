"""Each number, weighed against what the rest of its row and its column predict.

terms, selection  choose what predicts a column
regression        predicts it, with a spread; `group_spreads` widens that for noisy groups
tails, evidence   measure how a cell misses its prediction, and turn that into the odds of an error
model             joins those for all columns, and blames one cell of a row at a time
check, reasons    search a table, and word what is found
"""
