from __future__ import annotations

import shutil

from tools.control_plane.checkout import ROOT
from tools.demo.stage import Stage

PLAYBOOK = "examples/victoriametrics-files.yml"


def play(stage: Stage) -> None:
    stage.title("The VictoriaMetrics programs' configuration, where one team's mistake stops no other")
    src = shutil.copytree(ROOT / "examples" / "victoriametrics", stage.plane.folder / "monitoring")
    dest = stage.plane.folder / "monitoring-config"
    folders = {"config_src": str(src), "config_dest": str(dest)}

    stage.narrate("The objects become files for four programs. One rule has a typo, and only it is left out.")
    output = stage.playbook(PLAYBOOK, "--diff", changed=True, variables=folders)
    stage.expect("$lables" in output and "example-token" not in output, "the typo to be named, and the token hidden")
    rules = [file.name for file in (dest / "vmalert").iterdir()]
    stage.expect(rules == ["shop_database.yaml"], "only the good rule to be written")

    stage.narrate("The typo is corrected and the token is changed. The diff shows the rule, and neither token.")
    source = src / "monitoring.yaml"
    text = source.read_text(encoding="utf-8")
    source.write_text(text.replace("$lables", "$labels").replace("example-token", "second-token"), encoding="utf-8")
    output = stage.playbook(PLAYBOOK, "--diff", changed=True, variables=folders)
    stage.expect("InvoicesAreLate" in output and "-token" not in output, "the rule to be shown, and the tokens hidden")

    stage.narrate("A third run changes nothing. The generated password stays as it is.")
    stage.playbook(PLAYBOOK, changed=False, variables=folders)
