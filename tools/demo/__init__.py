"""`make demo`: each file under scenes/ shows one feature on a throwaway API server."""
