"""What `history` believes of where it is, from one frame and the keys since, and what it recalls of that place."""
