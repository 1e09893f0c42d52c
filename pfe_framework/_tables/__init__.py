"""Tables as people save them: reading numbers from them, and writing results to them."""
