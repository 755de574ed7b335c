"""The VictoriaMetrics operator's work, as pure functions.

A parent (such as a VMAgent) describes a program, and selects objects (such as VMServiceScrapes) that teams write.
Its children are the objects that are made for it. Read it in this order:

    stack.py        the entry points: every parent's children or configuration, and one object's problems
    core/           objects, field tables, references, selection, admission, YAML, status
    languages/      parsers of MetricsQL, LogsQL, Graphite, templates, regular expressions, durations and URLs
    parents/        the validation of parents
    scrape/  rules/  alertmanager/  vmauth/     one program each: its tables, and its `generate`
    workloads/      the objects that run the programs
    start/          what a program checks only when it starts
    operator_settings.py    the operator's Deployment as our options
    offline/        the same documents as files, which is the only part that touches a disk or starts a program
"""
