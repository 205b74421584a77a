"""What a machine is made of, and so which orders to expect from it."""
