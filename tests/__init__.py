"""A package, so that no installed folder named tests can stand in for it."""
