"""Columns as numbers, labels and times, whatever format they came in."""

from farout.table.columns import Role as Role
from farout.table.table import Table as Table
