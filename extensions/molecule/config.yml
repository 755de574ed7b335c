---
# Shared by every scenario. They all use the one control plane that the scenario `default` starts and stops.
prerun: false
shared_state: true
ansible:
  playbooks:
    side_effect: prepare.yml  # With shared state, molecule would run the step `prepare` only for the first scenario.
scenario:
  test_sequence:
    - side_effect
    - converge
    - idempotence
    - verify
