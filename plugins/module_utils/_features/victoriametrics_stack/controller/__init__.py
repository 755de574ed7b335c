"""Makes a cluster run what its parents describe. Each step takes what it needs, and returns what it found.

run.py              one run: as many passes as its conflicts call for
settings.py         its options
one_pass.py         read, render, write the configurations, roll out, remove, write the statuses
parent_state.py     what the steps have found about one parent, which only one_pass.py keeps
failures.py         how one parent fails alone
kinds.py            the kinds that it reads and writes, and the RBAC that this takes
source.py           the parents, and what they select and name
child_lists.py      where the children are listed
referenced.py       the Secrets and ConfigMaps among what is named
ownership.py        whose a live object is                          (pure)
interests.py        which selectable objects the daemon need not run for
labelled.py         a program's objects, by their labels
running.py          the versions that run now
databases.py        where a workload keeps its data                 (pure)
retention.py        the flags by which it deletes some              (pure)
data_records.py     what claims and workloads say of each other     (pure)
data_guard.py       what a change would do to that data             (pure)
stored_data.py      finding the data for the guard, and keeping its records
overlap.py          writing a child only over the version that was read     (pure)
targets.py          what the engine is told about each child        (pure)
additions.py        what others have added to a pod template        (pure)
desired_objects.py  one parent's children beside the live ones, and the checks before its first write
credentials.py      the VMUsers' Secrets, which come before all else
pvcs.py             growing PVCs
child_objects.py    applying the children of all parents at once
progress.py         what a workload waits for, and which pods to replace next     (pure)
rollout.py          one parent's workloads, stage by stage and pod by pod
waiting.py          all rollouts together, within one time limit
adoption.py         taking over from the operator
removal.py          children that are no longer wanted
blockers.py         those of them that stand in the way, and so go early
other_kinds.py      the operator's kinds that we do not run
statuses.py         the status of parents and of what they select
events.py           the Event that follows a failure or a recovery
named_changes.py    the jobs, groups, receivers and users that a diff names     (pure)
secret_masking.py   what diffs hide and unpack                      (pure)
"""
