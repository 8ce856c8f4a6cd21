"""The plain English that prompts, instructions and level descriptions share."""
