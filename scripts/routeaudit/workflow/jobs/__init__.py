"""The jobs that rules call. Each reads its files, calls the library, and writes the result."""
