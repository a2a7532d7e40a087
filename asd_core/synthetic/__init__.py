"""Generated sound. Whatever shows it to a user labels it synthetic."""
