from __future__ import annotations

from tools.demo.stage import Stage

SHOP = "examples/shop.yml"


def play(stage: Stage) -> None:
    stage.title("converge: any manifests, and a `changed` that tells the truth")
    stage.narrate("A folder with its own Namespace is applied in one task.")
    stage.playbook(SHOP, changed=True)

    stage.narrate('The server rewrote cpu "0.5" as 500m and filled in defaults. That is no change.')
    with stage.cluster.expect_no_writes():
        stage.playbook(SHOP, changed=False)

    stage.narrate("Someone narrows a selector and changes a password. The diff names the key, and shows no value.")
    stage.kubectl("patch", "-n", "shop", "service", "web", "-p", '{"spec": {"selector": {"track": "canary"}}}')
    stage.kubectl("patch", "-n", "shop", "secret", "login", "-p", '{"stringData": {"password": "changed-by-hand"}}')
    output = stage.playbook(SHOP, "--diff", changed=True)
    stage.expect("track: canary" in output and "changed-by-hand" not in output, "a diff with no Secret value")

    stage.narrate("A file leaves the set, and its object is pruned.")
    rest = [f"shop/{name}.yaml" for name in ("namespace", "login", "service", "deployment")]
    stage.playbook(SHOP, "--diff", changed=True, variables={"shop_src": rest})
    stage.expect(
        not stage.cluster.kubectl("get", "-n", "shop", "configmap", "settings", "--ignore-not-found"), "a prune"
    )
