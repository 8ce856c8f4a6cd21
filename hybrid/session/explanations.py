"""A line for each choice that a player can make, for the window and the page."""

EXPLANATIONS = {
    "history": "the model sees only its own past frames and your keys, so it drifts from where you are",
    "state": "it is also told where you are and what you hold, and draws the one map that it has memorised",
    "geometry": "it is given the shape of the scene, and paints every pixel from its own weights",
    "materials": "it is also given each surface's learned appearance, which is the sharpest",
    "first": "through your own eyes",
    "third": "from behind you, with walls cut away",
    "isometric": "from above, with no perspective",
    "vizdoom": "the real Doom engine, which also runs a mod's scripts",
    "native": "our own engine, whose rules and world can be edited",
}
