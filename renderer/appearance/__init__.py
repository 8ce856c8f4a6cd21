"""What surfaces look like: learned, remembered or dreamed."""
