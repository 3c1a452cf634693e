"""From a file, standard input or a DataFrame to a Table."""

from farout.reading.table import Table as Table
from farout.reading.table import read_table as read_table
