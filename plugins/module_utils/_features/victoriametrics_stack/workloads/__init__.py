"""The objects that each parent gives.

A pod template that differs from the operator's, even in the order of a list, restarts pods when the collection takes
over. So every order here is a part of the rule. Read it in this order:

    model.py        what the controller gets
    render.py       one parent: first a PodBuilder of each component, then the objects
    parent.py       names, labels and owners
    pod_builder.py  what a program needs in its pod
    programs/       the rules of each program, which fill in a PodBuilder
    images.py       which version runs
    pods.py  manifests.py  services.py  self_scrapes.py  companions.py  roles.py  documents.py     the objects
    stored.py       the server's defaults that a quiet run needs
    guards.py       what a parent may not ask for
    overlay.py      lets a run select the self-scrapes that it is about to write
"""
