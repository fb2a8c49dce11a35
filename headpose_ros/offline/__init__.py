"""What the commands do with whole recordings and stored results."""
