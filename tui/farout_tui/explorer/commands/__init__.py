"""What the keys do. Each command is a function of the controller, so that any screen can bind it."""
