"""The world as every other package sees it: state, actions, edits and the camera."""
