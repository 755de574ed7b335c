"""The engine: it makes a cluster match some manifests, and reports what it changed.

Read it in this order:

model.py     what callers pass in: Options, Target and ObjectPolicy
run.py       one run of the converge module, from documents to result
engine.py    applies or deletes many targets; the controllers enter here
load/        files and variables become targets
plan/        reads the live objects, and decides what each one needs
apply/       writes, in waves, and retries on conflict
wait/        follows objects until they are ready or gone
delete/      the gate that every delete passes
applyset/    a set's members, and which of them a prune removes
report/      the result, its diffs, and the masking of Secrets
kinds.py     the little that is known here about particular kinds
"""
