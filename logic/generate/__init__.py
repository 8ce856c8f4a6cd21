"""Makes levels: from a seed and a sentence, or from the lines of a floor plan."""
