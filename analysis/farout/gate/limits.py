"""The gate's default limits. A recipe's own `limits` replace them."""

# A change must first be beyond chance.
SHARE_ERRORS = 4.5  # standard errors, which chance gives once in 300,000 comparisons
SCALE_ERRORS = 4.0  # standard errors of a factor
SCALE_ERRORS_IF_REROUNDED = 2.0  # a change in the decimal places is evidence too
KOLMOGOROV = 2.2  # the Kolmogorov–Smirnov statistic that chance passes about once in 10,000

# How far a share must rise, as Cohen's h, which counts a step near 0% or 100% for more than one near 50%.
NOTED_RISE = 0.2  # from 0% to 1%, or from 50% to 60%. It is reported, and is not breaking
UNREADABLE_RISE = 0.45  # from 0% to 5%
PLACEHOLDER_RISE = 0.45
BLANK_RISE = 1.0  # from 0% to 23%, or from 50% to 92%
TAKEOVER_RISE = 1.0  # of one value
RISE_TO_ALL = 0.45  # for blanks or one value that come to fill the column
REPEATED_ID_RISE = 1.0
REPEATED_ROW_RISE = 0.64  # from 0% to 10%
UNSEEN_LABEL_RISE = 1.0
UNFENCED_GROUP_RISE = 0.64
GONE_LABEL_FALL = 0.45  # from 5% to 0%
SERIES_RISE = 2.0  # from 0% to 71%, or from 29% to 100%. One stretch of a series says little of the next

# By what factor values must be multiplied.
SCALE_FACTOR = 1.4  # miles to kilometres, 1.61, is the smallest common change of unit
SERIES_SCALE_FACTOR = 20.0  # also for a column of both signs, whose size is tied to nothing

ROWS_FACTOR = 3  # so many times fewer or more rows are breaking
NOTED_DRIFT = 0.2  # a distance from 0 to 1. It is reported, and is breaking only past a recipe's limit
FENCE_REACH = 2  # how far the fence of a series gives way, in multiples of its size

# Several references show what is usual. A gate allows MARGIN + MARGIN_IF_FEW / references times as much.
MARGIN, MARGIN_IF_FEW = 1.5, 5
LEAST_DRIFT_LIMIT = 0.2
LEAST_ROWS_FACTOR = 1.5

# A feed that grows steadily may go on, or turn, at so many times the rate that its references showed.
GROWTH_MARGIN = 4
MOST_GROWTH = 50  # times, however long ago it was frozen

# A key is unlike itself if it has moved by this factor more than the others, and by so many of their spreads.
KEY_FACTOR, KEY_SPREADS = 5, 8
LEAST_LIKENESS = 0.5  # the rank correlation of the keys' sizes with their earlier ones. A shuffle gives 0

# A recipe with no profile does not say how sparse a column used to be, so these shares are wide.
UNPROFILED_BLANK = 0.9
UNPROFILED_UNREADABLE = 0.5
UNPROFILED_UNFENCED = 0.5
