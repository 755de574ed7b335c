"""What is for working on the collection, and is not installed with it."""
