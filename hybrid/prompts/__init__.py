"""From words, pictures and clips to edits."""
