"""The mathematics of series. A matrix holds one series in each row, in order and with no gaps."""
