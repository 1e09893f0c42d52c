"""Packed decryption: several results from each pairing product.

Ciphertexts are packed, or keys when many keys meet few ciphertexts. A batch goes in rounds:

1. Guess. The first few items are decrypted plainly. From the recent results, the bounds and the
   backend's rough costs, the planner picks the digits with the least expected time, or decides not
   to pack. Rounds start small and grow, so a bad guess wastes little. Packing grows the table of
   logs to 16 MiB at most, or to 128 KiB for each pair of a product if that is more.
2. Pack, pair and split. A round ends early once several logs are not found, or at the first if a
   result outside the bounds would fail the call.
3. Check. A random combination of the round's items is decrypted too, and must give the same
   combination of the results.
4. Redo. If the check fails, the round is halved until the faults are narrowed down. Those items,
   and any whose log was not found, are decrypted plainly.

So results, misses and errors are the same as without packing.
"""
