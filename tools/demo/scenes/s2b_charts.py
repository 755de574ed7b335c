from __future__ import annotations

import os

from tools.control_plane.renderers import helm_folder
from tools.demo.stage import Stage

CHART = "examples/chart.yml"


def play(stage: Stage) -> None:
    def password() -> object:
        return stage.cluster.kubectl(
            "get", "-n", "default", "secret", "storefront-password", "-o", "jsonpath={.data}", "--ignore-not-found"
        )

    stage.environment["PATH"] = f"{helm_folder()}{os.pathsep}{stage.environment['PATH']}"
    stage.title("Charts: install, upgrade and remove with one task")
    stage.narrate("The real helm renders the chart, which generates a password.")
    stage.playbook(CHART, changed=True)
    generated = password()

    stage.narrate("The chart's lookup finds that password, so a second run writes nothing.")
    with stage.cluster.expect_no_writes():
        stage.playbook(CHART, changed=False)

    stage.narrate("An upgrade changes one value, and one object.")
    stage.playbook(CHART, "--diff", changed=True, variables={"shop_colour": "blue"})
    stage.expect(generated and password() == generated, "the same password")

    stage.narrate("The same task removes it.")
    stage.playbook(CHART, changed=True, variables={"shop_state": "absent"})
    stage.expect(not password(), "the Secret to be gone")
