"""Makes a cluster run what its parents describe. Read it in this order:

run.py          one run: read, render, write the configurations, roll out, remove, write the statuses
kinds.py        the kinds that it reads and writes, and the RBAC that this takes
lists.py        the live children and pods
source.py       the parents, and what they select and name
family.py       one parent with its children, as a run goes on
ownership.py    whose a live object is                          (pure)
data_guard.py   whether a change would leave a database's data behind   (pure)
targets.py      what the engine is told about each child        (pure)
additions.py    what others have added to a pod template        (pure)
preparing.py    the checks that come before a parent's first write
credentials.py  the VMUsers' Secrets, which come before all else
writing.py      applying the children of all parents at once
claims.py       growing claims
progress.py     whether a workload is ready, and which pods to replace next     (pure)
rollout.py      workloads, stage by stage and pod by pod
waiting.py      all rollouts together, within one time limit
adoption.py     taking over from the operator
removal.py      children that are no longer wanted
obstacles.py    those of them that stand in the way, and so go early
statuses.py     the status of parents and of what they select
showing.py      what diffs hide and unpack                      (pure)
"""
