"""WADs and PK3s, and the levels and art that they hold."""
