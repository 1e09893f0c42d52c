"""Packed decryption: several results from each pairing product."""
