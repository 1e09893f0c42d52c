"""What callers give: numbers, data frames, column names, ids and bounds."""
