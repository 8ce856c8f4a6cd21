"""What `bench` measures beside the fights."""
