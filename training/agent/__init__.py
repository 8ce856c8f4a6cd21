"""The PPO agent that records play, as in GameNGen."""
