"""Where the ordinary values of a sorted sample end."""
