"""The ledger's runs as steps, each stamped with the grade of its working tree."""
