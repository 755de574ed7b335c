"""Waits for objects. waiter.py has the loop, follower.py the watch, and readiness.py the rules."""
