"""The Protocols, the group layer, storage and the registry. It imports nothing else of ours."""
