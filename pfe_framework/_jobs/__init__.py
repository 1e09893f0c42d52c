"""Finished workflows. Each plugs into the core as any plugin does."""
