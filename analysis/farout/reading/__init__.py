"""From a file, standard input or a DataFrame to a Table."""

from farout.reading.columns import Role as Role
from farout.reading.opening import read_table as read_table
from farout.reading.table import Table as Table
