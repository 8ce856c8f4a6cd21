"""Whether the game holds up: for an hour, in a browser, with old saves, and with damaged files."""
