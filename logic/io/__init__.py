"""What users give us and get back: errors, limits, typed records, and files that are written safely."""
