"""Table and spec in, scores out: grouping, gaps and threads, written once around the methods."""
