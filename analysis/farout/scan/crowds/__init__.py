"""Errors that share a cause. A column is a bulk, and crowds that lie apart from it.

apart           finds a crowd by the gap beside it
units           finds a crowd that one factor puts back in the bulk
subpopulations  tells a crowd that another column explains, which is no error
check           asks what explains each crowd, and words it
"""
