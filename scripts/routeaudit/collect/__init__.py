"""Collection: the metered client, the buying loop, and what each paying stage buys."""
