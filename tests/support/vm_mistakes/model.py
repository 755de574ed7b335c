"""What the user wants of a VM, and what it has been seen to have. Nothing here knows how the product remembers."""

from copy import deepcopy
from dataclasses import dataclass, field

from tests.support.vm_runners import desk


@dataclass
class Machine:
    name: str
    state: str
    disks: list  # each has a bootindex of its own, by which it is recognised wherever it stands
    networks: list
    user_data: dict
    has_cloud_init: bool = True
    has_state_line: bool = True
    exists: bool = True
    owner: str | None = None

    refusal: str = ""  # the last run's, for a loss of data
    accepted_disks: list | None = None  # those of the last run that did not fail
    claims: dict = field(default_factory=dict)  # the uid of each that the VM uses
    claim_by_bootindex: dict = field(default_factory=dict)
    lost: set = field(default_factory=set)
    macs: list | None = None
    cloud_init: dict | None = None
    logged_in: str | None = None
    pod_uid: str | None = None  # while nothing has happened that may end the pod

    def manifest(self):
        spec = {"pools": ["desks"], **({"cloudInit": {"userData": self.user_data}} if self.has_cloud_init else {})}
        manifest = desk(self.name, spec=spec, state=self.state, disks=self.disks, networks=self.networks)
        if not self.has_state_line:
            del manifest["spec"]["vm"]["state"]
        return deepcopy(manifest)

    def give_up(self, claims):
        self.claims = {name: uid for name, uid in self.claims.items() if name not in claims}
        self.claim_by_bootindex = {key: name for key, name in self.claim_by_bootindex.items() if name not in claims}
        self.lost -= set(claims)
