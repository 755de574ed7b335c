"""Everything that deletes. Read in this order:

guards.py       the reasons why an object stays
gate.py         the only code that sends a DELETE: guards, the limit, and then the request
deletion.py     one delete, and what the result says about it
owner_graph.py  finds what an object owns, from metadata alone
effects.py      decides what must survive the garbage collector, and what it will take
sparing.py      the writes that keep a dependent from being collected
remover.py      deletes many objects, in an order that lets operators clean up
blockers.py     removes, ahead of the prune, a member that blocks the apply of another object
"""
