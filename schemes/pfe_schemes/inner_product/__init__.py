"""The inner-product schemes for one data owner, one module each."""
