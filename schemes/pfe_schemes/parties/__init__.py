"""What the schemes of several parties share: names, hashing, key exchange and their commands."""
