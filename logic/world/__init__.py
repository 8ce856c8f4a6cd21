"""What every other package shares: state, actions, WADs, levels and the camera."""
