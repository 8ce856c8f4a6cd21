"""The window, the server and the editor."""
