"""Schemes that are not functional encryption, which declare their objects' parts."""
