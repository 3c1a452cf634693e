"""The command line and the explorer: thin front ends to the farout package."""
