"""What the commands do with models and encoders."""
