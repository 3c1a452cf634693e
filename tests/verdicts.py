from farout.recipes.verdicts import verdicts_on


def verdict_on(table, row, column, action, text=None):
    return verdicts_on(table, [int(row)], column, action, text)[0]
